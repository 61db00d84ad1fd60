"""The base of the built-in metrics that need more than references, and what they are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from capstudy.data.image import Image
from capstudy.errors import InputError, first_few
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.metric import Floats, Metric
from capstudy.store.atomic import StrPath
from capstudy.text.language import Language, language_of


def check_needs(
    metrics: Sequence[MetricInfo], references: bool, images: bool, objects: bool
) -> None:
    """The flags say what the scorer was given."""
    if not references and (needy := [own.name for own in metrics if own.needs_references]):
        raise InputError(
            f"References are needed for {first_few(needy)}. Give --references, or name other "
            "metrics: siglip, clipscore, chair and diversity need none."
        )
    if not images and (needy := [own.name for own in metrics if own.needs_images]):
        raise InputError(
            f"{first_few(needy)} needs the images' files. Give their folder as --images, or "
            "`images` or `paths` from Python."
        )
    if not objects and (needy := [own.name for own in metrics if own.needs_objects]):
        raise InputError(
            f"{first_few(needy)} needs the objects in each image. Give COCO's instance annotations "
            "or your own list as --objects, or `objects` from Python."
        )


@dataclass(frozen=True)
class Resources:
    """The arguments of `Scorer` that these metrics use."""

    models: Mapping[str, StrPath] = field(default_factory=dict)
    synonyms: StrPath | None = None
    training: Sequence[str] | None = None
    device: str = "auto"
    language: Language = field(default_factory=lambda: language_of(None))
    # The models in use, so that two metrics load one only once.
    encoders: dict[str, Any] = field(default_factory=dict)


class ResourceMetric(Metric):
    """Creating one checks its inputs and loads no model, so that every fault shows early."""

    def __init__(self, images: Sequence[Image], resources: Resources) -> None:
        self.images, self.resources = images, resources

    def signature(self) -> dict[str, str]:
        """The fields that it adds to the scorer's signature."""
        return {}

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        raise NotImplementedError

    def prepare(self) -> None:
        """Do the slow work that all systems share. `statistics` does it too if need be."""

    def extras(self, captions: Sequence[str]) -> dict[str, Any]:
        """Further fields of `Statistics`, from a caption for each of its images."""
        return {}

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        """This needs no resources, so stored statistics can be scored with the class alone."""
        return dict.fromkeys(cls.keys, 100 * totals[..., 0] / totals[..., 1])
