"""The images that a system is asked about, with their features: a stored split, or new files."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from capstudy.data.stored import image_paths, read_images
from capstudy.features.detector.detections import Detections, content_detections
from capstudy.features.detector.labels import read_attributes, read_function_words
from capstudy.features.stored import read_features
from capstudy.store.paths import StudyPaths
from capstudy.text.vocabulary import Vocabulary

# The features that do not depend on the detector.
FROZEN = {"frozen", "frozen-regions"}


class ImageSet(ABC):
    """Images and their features, without captions, so that a system cannot see the references."""

    paths: StudyPaths
    ids: list[str]
    files: list[Path]
    # The row of the first image in its split.
    start = 0

    @abstractmethod
    def features(self, name: str) -> NDArray[Any]:
        """An array with a row for each image."""

    @cached_property
    def attribute_words(self) -> list[str]:
        return read_attributes(self.paths.attribute_words())

    @cached_property
    def function_words(self) -> frozenset[str]:
        return read_function_words(self.paths.attribute_words())

    def detections(self, vocabulary: Vocabulary) -> Detections:
        arrays = self.features("detected"), self.features("attributes")
        return content_detections(*arrays, self.attribute_words, vocabulary, self.function_words)


class StoredImages(ImageSet):
    """A split of a study, or one of its `shards`. `root` is the folder of the data set."""

    def __init__(
        self, paths: StudyPaths, root: str, split: str, shard: int = 0, shards: int = 1
    ) -> None:
        images = read_images(paths.images(), split)
        self.paths, self.split = paths, split
        self.start, self._stop = (n * len(images) // shards for n in (shard, shard + 1))
        images = images[self.start : self._stop]
        self.ids, self.files = images["image_id"].tolist(), image_paths(root, images)

    def features(self, name: str) -> NDArray[Any]:
        return read_features(self.paths.features(name, self.split))[self.start : self._stop]


def stored_features(paths: StudyPaths, names: Collection[str], split: str = "{split}") -> list[str]:
    """The files from which `StoredImages` reads these features, and the detector's words."""
    words = [paths.attribute_words()] if "detected" in names else []
    return [*(paths.features(name, split) for name in names), *words]


def feature_models(paths: StudyPaths, names: Collection[str]) -> list[str]:
    """The files with which `NewImages` makes these features."""
    detector = [paths.detector().weights] if set(names) - FROZEN else []
    thresholds = [paths.calibration(), paths.attribute_words()] if "detected" in names else []
    return [*detector, *thresholds]
