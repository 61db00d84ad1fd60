"""A read-only view of a study's stored results: all that tables and figures are made from."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL.Image import Image

from capstudy.analysis.overlap import overlap
from capstudy.data.results import read_results
from capstudy.data.sampling import sample_images
from capstudy.data.stored import SplitCaptions, read_images, read_split
from capstudy.errors import InputError
from capstudy.features.detector.labels import likeliest_words, read_attributes
from capstudy.features.stored import read_features
from capstudy.features.thumbnails import read_thumbnails
from capstudy.report.table_formats import Origin
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record
from capstudy.store.tables import read_table
from capstudy.study.plan import Plan
from capstudy.study.run import PLAN
from capstudy.systems.retrieval.stored import Neighbours

if TYPE_CHECKING:
    from capstudy.metrics.statistics import Statistics

# What the methods of the same names read.
PICTURES = ("data/images.parquet", "data/thumbnails.parquet")
ATTRIBUTES = ("detector/words.json", "features/attributes.test.safetensors")


def caption_files(systems: Iterable[str]) -> list[str]:
    return ["data/images.parquet", *(f"captions/{system}.test.json" for system in systems)]


class Results:
    """Names are paths below the study's folder. Images are in the order of their split.

    A job gives its inputs as `declared`. Reading any other file is then a bug in its rule, which
    would leave the table stale when that file changes.
    """

    def __init__(
        self, plan: Plan, folder: StrPath, declared: Collection[StrPath] | None = None
    ) -> None:
        self.plan, self.study, self.folder = plan, plan.study, Path(folder)
        self.origin = Origin(plan.name, plan.labels())
        self._declared = None if declared is None else set(map(Path, declared))

    @classmethod
    def open(cls, folder: StrPath) -> Self:
        """A study as its last run left it."""
        return cls(Plan(**read_record(Path(folder, "plan.json"), PLAN)), folder)

    def path(self, name: str) -> Path:
        path = self.folder / name
        if self._declared is not None and path not in self._declared:
            raise ValueError(f"{path} is read, but is not among the rule's inputs.")
        if not path.exists():
            raise InputError(f"{path} is missing. Run the study to make it.")
        return path

    def table(self, name: str, kind: Format) -> pd.DataFrame:
        return read_table(self.path(name), kind)

    def record(self, name: str, kind: Format) -> dict[str, Any]:
        return read_record(self.path(name), kind)

    @cached_property
    def test_ids(self) -> list[str]:
        return read_images(self.path("data/images.parquet"), "test")["image_id"].tolist()

    def human_captions(self, split: str) -> SplitCaptions:
        return read_split(self.path(f"data/captions.{split}.parquet"))

    def captions(self, system: str) -> list[str]:
        """The system's caption for each test image."""
        by_image = read_results(self.path(f"captions/{system}.test.json"))
        return [by_image[image_id] for image_id in self.test_ids]

    def examples(self, count: int, purpose: str) -> list[int]:
        """The rows of a seeded sample of the test images."""
        return sample_images(self.test_ids, count, self.study.seed, purpose)

    def pictures(self, image_ids: Collection[str]) -> dict[str, Image]:
        return read_thumbnails(self.path("data/thumbnails.parquet"), image_ids)

    def overlap(self) -> NDArray[np.float64]:
        """Each test image's visual overlap with the training images."""
        neighbours = Neighbours.load(self.path("neighbours/test.parquet"))
        return overlap(neighbours, self.study.overlap.neighbours)

    def attributes(self, row: int, count: int) -> dict[str, float]:
        """A test image's likeliest words with their probabilities, function words aside."""
        return self.all_attributes(count, slice(row, row + 1))[0]

    def all_attributes(self, count: int, rows: slice = slice(None)) -> list[dict[str, float]]:
        chances = read_features(self.path("features/attributes.test.safetensors"))[rows]
        return likeliest_words(chances, read_attributes(self.path("detector/words.json")), count)

    def statistics(self, system: str, split: str = "test", below: str = "scores") -> "Statistics":
        # The metrics import numba, which most figures can do without.
        from capstudy.metrics.statistics import Statistics

        return Statistics.load(self.path(f"{below}/{system}.{split}.parquet"))
