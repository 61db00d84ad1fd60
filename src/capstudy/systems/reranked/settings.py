"""Settings of the DMSM and of MERT."""

from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from capstudy.features.settings import ImageVector
from capstudy.settings import Settings
from capstudy.training.settings import Fraction, Recipe


class DmsmSettings(Settings):
    width: PositiveInt = 512
    image_layers: PositiveInt = 3
    gamma: PositiveFloat = 10.0
    negatives: PositiveInt = 50
    dropout: Fraction = 0.2
    seed: NonNegativeInt = 1
    image_vector: ImageVector | None = None
    training: Recipe = Recipe(epochs=5, batch_size=256)

    def for_training(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"image_vector"})


class Mert(Settings):
    tune_for: Literal["bleu_4", "cider_d"] = "bleu_4"
    restarts: NonNegativeInt = 20
    seed: NonNegativeInt = 1


class RerankSettings(Mert):
    # Columns that the user's own rules add to the lists.
    scorers: tuple[str, ...] = ()

    def for_tuning(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Mert.model_fields))


class RerankingBlocks(Settings):
    dmsm: DmsmSettings = DmsmSettings()
    rerank: RerankSettings = RerankSettings()
