"""What a study needs of its data, and the refusal when the data lacks it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from capstudy.data.settings import SPLITS, ColumnSettings
from capstudy.errors import InputError, first_few


class Users(tuple[str, ...]):
    """The names of the systems, metrics, claims or rounds that need something."""

    def need(self, what: str) -> str:
        return f"{first_few(self)} need{'s' * (len(self) == 1)} {what}"


class ResultsFile(NamedTuple):
    """An outside system's file of captions."""

    system: str
    path: str
    columns: ColumnSettings


@dataclass(frozen=True)
class DataNeeds:
    """Each part of a data set, with whatever needs it. A part that nothing needs is not read."""

    training: Users = field(default_factory=Users)
    validation: Users = field(default_factory=Users)
    references: Users = field(default_factory=Users)
    # Those that look at photographs, and the splits in which every image must therefore have one.
    photographs: Users = field(default_factory=Users)
    looked_at: tuple[str, ...] = ()
    # The rounds of judging that are yet to be issued. Each needs the photographs of its sample.
    rounds: Users = field(default_factory=Users)
    has_rounds: bool = False
    # The claims that need the training captions, though nothing may be trained on them.
    training_captions: Users = field(default_factory=Users)
    # Whether a metric would use the training captions, but can do without them.
    likes_training_captions: bool = False
    results: tuple[ResultsFile, ...] = ()
    # Whether the study has a system that writes its captions during the run.
    writes_captions: bool = True

    @property
    def splits(self) -> dict[str, Users]:
        """The splits that must have images, besides the test split."""
        users = {
            "train": self.training or self.training_captions,
            "val": self.training or self.validation,
        }
        return {split: names for split, names in users.items() if names}


_TRAINING = Users(["Training"])
EVERYTHING = DataNeeds(_TRAINING, _TRAINING, _TRAINING, _TRAINING, looked_at=SPLITS)


class LackError(InputError):
    """A study lacks things that its systems, metrics or rounds need. Each lack is a sentence."""

    def __init__(self, *lacks: str) -> None:
        super().__init__("\n".join(lacks))


def refuse_lacks(lacks: Sequence[str]) -> None:
    if lacks:
        raise LackError(*lacks)
