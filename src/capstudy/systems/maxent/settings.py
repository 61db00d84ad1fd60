"""Settings of D-ME."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from capstudy.settings import Settings
from capstudy.systems.n_best import NBestSettings


class MaxEntTraining(Settings):
    """What D-ME's trained weights depend on."""

    order: Annotated[int, Field(ge=1, le=8)] = 4
    hash_bits: Annotated[int, Field(ge=8, le=30)] = 24
    score_template: bool = True
    noise_samples: PositiveInt = 15
    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 0.5
    seed: NonNegativeInt = 1


class MaxEntSettings(MaxEntTraining):
    # This many of the most frequent words may follow any word. Any other word must be detected, or
    # must have followed the previous word in training.
    frequent_words: PositiveInt = 100
    n_best: NBestSettings = NBestSettings()

    def for_training(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(MaxEntTraining.model_fields))


class MaxEntBlocks(Settings):
    d_me: MaxEntSettings = MaxEntSettings()
