"""The base of the built-in metrics that need more than references, and what they are given."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from capstudy.data.image import Image
from capstudy.errors import InputError, first_few
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.metric import Floats, Metric
from capstudy.store.atomic import StrPath
from capstudy.text.language import Language, language_of

if TYPE_CHECKING:
    from capstudy.metrics.judge.rating import Ratings


def check_needs(
    metrics: Sequence[MetricInfo], references: bool, images: bool, objects: bool
) -> None:
    """Raise an `InputError` if a metric needs an input that the scorer was not given.

    `references`, `images` and `objects` say whether each of those inputs was given.
    """
    if not references and (needy := [info.name for info in metrics if info.needs_references]):
        raise InputError(
            f"References are needed for {first_few(needy)}. Give --references, or name other "
            "metrics: siglip, clipscore, judge, chair and diversity need none."
        )
    if not images and (needy := [info.name for info in metrics if info.needs_images]):
        raise InputError(
            f"{first_few(needy)} needs the images' files. Give their folder as --images, or "
            "`images` or `paths` from Python."
        )
    if not objects and (needy := [info.name for info in metrics if info.needs_objects]):
        raise InputError(
            f"{first_few(needy)} needs the objects in each image. Give COCO's instance annotations "
            "or your own list as --objects, or `objects` from Python."
        )


def check_readable(files: Sequence[Path]) -> None:
    from capstudy.data.photographs import check_image

    with ThreadPoolExecutor() as pool:
        reasons = zip(files, pool.map(check_image, files), strict=True)
    if faults := [f"{path} ({reason})" for path, reason in reasons if reason]:
        raise InputError(f"Cannot read {first_few(faults, 20)}. Replace these images.")


@dataclass(frozen=True)
class Resources:
    """The arguments of `Scorer` that these metrics use."""

    models: Mapping[str, StrPath] = field(default_factory=dict)
    synonyms: StrPath | None = None
    training: Sequence[str] | None = None
    device: str = "auto"
    language: Language = field(default_factory=lambda: language_of(None))
    judge: "Mapping[str, Any] | Ratings | None" = None
    # The encoders in use, by role. Metrics share them, so that each model is loaded only once.
    encoders: dict[str, Any] = field(default_factory=dict)


class ResourceMetric(Metric):
    """A built-in metric that needs more than references, such as a model or a list of synonyms.

    The constructor checks the inputs and loads no model, so that every fault shows early.
    """

    def __init__(self, images: Sequence[Image], resources: Resources) -> None:
        self.images, self.resources = images, resources

    def signature(self) -> dict[str, str]:
        """Return the fields that this metric adds to the scorer's signature."""
        return {}

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        raise NotImplementedError

    def prepare(self) -> None:
        """Do the slow work that all systems share. `statistics` does it too if need be."""

    def foresee(self, systems: Sequence[Sequence[str]]) -> None:
        """Do at once any work on several systems' captions that the user should see as a whole."""

    def extras(self, captions: Sequence[str]) -> dict[str, Any]:
        """Compute further fields of `Statistics`, given a caption for each of `self.images`."""
        return {}

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        """Turn summed statistics into scores.

        This needs no resources, so stored statistics can be scored with the class alone.
        """
        return dict.fromkeys(cls.keys, 100 * totals[..., 0] / totals[..., 1])

    @classmethod
    def notes(cls, rows: Floats) -> list[str]:
        """Say what a reader must know of the scores that come from these statistics."""
        return []
