"""A read-only view of a study's stored results, from which verdicts, tables and figures come."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL.Image import Image

from capstudy.analysis.overlap import overlap
from capstudy.data.results import read_results
from capstudy.data.sampling import sample_images
from capstudy.data.stored import SplitCaptions, read_images, read_split
from capstudy.errors import InputError
from capstudy.features.detector.labels import likeliest_words, read_attributes, read_function_words
from capstudy.features.stored import read_features
from capstudy.features.thumbnails import read_thumbnails
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record
from capstudy.store.tables import read_table
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem
from capstudy.systems.retrieval.stored import Neighbours
from capstudy.systems.sweeps.system import POINT_CHOICE, SweptSystem
from capstudy.text.cleaning import describe_changes

if TYPE_CHECKING:
    from capstudy.metrics.statistics import Statistics


def picture_files(plan: Plan) -> list[str]:
    return [plan.paths.images(), *([plan.paths.thumbnails()] if plan.pictured else [])]


def attribute_files(plan: Plan) -> list[str]:
    return [plan.paths.attribute_words(), plan.paths.features("attributes", "test")]


def caption_files(plan: Plan, systems: Collection[StudySystem]) -> list[str]:
    """Return the files that hold the systems' test captions and the human ones."""
    captions = (plan.paths.captions(system.name, "test") for system in systems)
    return [plan.paths.images(), plan.paths.human_captions("test"), *captions]


def remark_files(systems: Iterable[StudySystem]) -> list[str]:
    return [file for system in systems for file in system.remark_files]


class Results:
    """Reads a study's stored results. Images are in the order of their split.

    A job gives its inputs as `declared`. Reading any other file is then a bug in its rule, which
    would leave the table stale when that file changes. `replaced` maps stored files to others that
    are read in their place.
    """

    def __init__(
        self,
        plan: Plan,
        declared: Collection[StrPath] | None = None,
        replaced: Mapping[str, Path] | None = None,
    ) -> None:
        self.plan, self.study, self.paths = plan, plan.study, plan.paths
        self._replaced = replaced or {}
        self._declared = None if declared is None else set(map(Path, declared))

    def of(self, plan: Plan) -> "Results":
        """Return the results of a substudy, with the same declared inputs."""
        return self if plan is self.plan else Results(plan, self._declared)

    def source(self, name: str) -> tuple["Results", StudySystem]:
        """Return a system and the results that hold it. A sweep resolves to its chosen point."""
        if isinstance(system := self.plan.systems[name], SweptSystem):
            name = self.record(system.choice_file, POINT_CHOICE)["chosen"]
        plan, system = self.plan.source(name)
        return self.of(plan), system

    def path(self, file: str) -> Path:
        path = self._replaced.get(file, Path(file))
        if self._declared is not None and path not in self._declared:
            raise ValueError(f"{path} is read, but is not among the rule's inputs.")
        if not path.exists():
            raise InputError(f"{path} is missing. Run the study to make it.")
        return path

    def table(self, file: str, kind: Format) -> pd.DataFrame:
        return read_table(self.path(file), kind)

    def record(self, file: str, kind: Format) -> dict[str, Any]:
        return read_record(self.path(file), kind)

    @cached_property
    def test_ids(self) -> list[str]:
        return read_images(self.path(self.paths.images()), "test")["image_id"].tolist()

    def human_captions(self, split: str) -> SplitCaptions:
        return read_split(self.path(self.paths.human_captions(split)))

    def captions(self, system: StudySystem) -> list[str]:
        """Return the system's caption for each test image."""
        by_image = read_results(self.path(self.paths.captions(system.name, "test")))
        return [by_image[image_id] for image_id in self.test_ids]

    def remarks(self, system: StudySystem) -> list[str]:
        """Return the caveats on a system's scores, including those that its run recorded."""
        stored = (system.stored_remarks(self.path(file)) for file in system.remark_files)
        remarks = [*system.remarks, *(remark for of_file in stored for remark in of_file)]
        if outside := self.plan.outside.get(system.name):
            remarks += describe_changes(outside.cleaned, outside.images)
        return remarks

    def cleaned(self, system: StudySystem) -> dict[str, int]:
        """Count the system's test captions that had each kind of wrapping or of failure."""
        if outside := self.plan.outside.get(system.name):
            return outside.cleaned
        files = map(self.path, system.cleaning_files)
        return {kind: n for file in files for kind, n in system.stored_cleaning(file).items()}

    def examples(self, count: int, purpose: str) -> list[int]:
        """Return the rows of a seeded sample of the test images."""
        return sample_images(self.test_ids, count, self.study.seed, purpose)

    def pictures(self, image_ids: Collection[str]) -> dict[str, Image]:
        """Return the thumbnails of those images whose photographs are at hand."""
        if not self.plan.pictured:
            return {}
        return read_thumbnails(self.path(self.paths.thumbnails()), image_ids)

    def neighbours(self) -> Neighbours:
        return Neighbours.load(self.path(self.paths.neighbours("test")))

    def overlap(self) -> NDArray[np.float64]:
        """Return each test image's visual overlap with the training images."""
        return overlap(self.neighbours(), self.study.overlap.neighbours)

    def attributes(self, count: int, rows: Any = slice(None)) -> list[dict[str, float]]:
        """Return test images' likeliest words and their probabilities, without function words."""
        words, chances = map(self.path, attribute_files(self.plan))
        return likeliest_words(
            read_features(chances)[rows], read_attributes(words), count, read_function_words(words)
        )

    def statistics(self, file: str, with_plugins: bool = False) -> "Statistics":
        """Load a file of statistics, with users' metrics only if `with_plugins` is set.

        Only a rule may import users' metrics. Drawing a table or figure runs none of their code.
        """
        # The metrics import numba, which most figures can do without.
        from capstudy.metrics.statistics import Statistics

        plugins = [metric.name for metric in self.plan.metric_plugins if with_plugins]
        return Statistics.load(self.path(file), plugins)
