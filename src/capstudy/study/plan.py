"""A study resolved against its data: all that the rules need to know."""

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, Field, model_validator

from capstudy.asking.model import AskedModel
from capstudy.data.manifest import (
    DatasetManifest,
    scene_images,
)
from capstudy.data.ratings import RatingFiles
from capstudy.data.stored import IMAGES
from capstudy.features.image_sets import StoredImages
from capstudy.features.packs import shard_count
from capstudy.features.settings import BackboneSettings
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.judge.settings import cached_answers
from capstudy.store.paths import RESULTS, StudyPaths, answers_folder, snapshot_table
from capstudy.store.tables import read_table
from capstudy.study.claims import Claim
from capstudy.study.extractions import Extraction
from capstudy.study.human import RoundSettings
from capstudy.study.issued import IssuedRound
from capstudy.study.measures import Measures
from capstudy.study.metric_inputs import MetricInputs
from capstudy.study.model import Study
from capstudy.study.papers import paper_of, papers
from capstudy.study.submission import ImageFolder
from capstudy.study.substudies import FOLDS, REPLICATES, point_folder
from capstudy.systems.assembly import Systems
from capstudy.systems.base import StudySystem
from capstudy.systems.catalogue import is_hidden
from capstudy.systems.context import Context
from capstudy.systems.external.results import ExternalResults
from capstudy.systems.plugins import Plugin
from capstudy.systems.sweeps.system import SweptSystem

# The most shards that a held-out split is cut into. With more, a job on the split's features would
# spend most of its time on starting.
_MOST_OF_A_SPLIT = 4
OBJECT_LABELS = "the features are people's object labels: a stand-in, and no reproduction"


class Plan(BaseModel, frozen=True):
    name: str
    study: Study
    manifest: DatasetManifest
    # `frozen` and `frozen-regions` are the backbone's; `whole` and `regions`, the detector's.
    # A study with no backbone has none.
    extractions: dict[str, Extraction]
    # The folder given with `--config data=`, kept for later runs.
    remembered_data: str | None = None
    # Systems that came as a results file. They have test captions and nothing else.
    outside: dict[str, ExternalResults] = {}
    ratings: RatingFiles | None = None
    submission: dict[str, ImageFolder] = {}
    claims: dict[str, Claim] = {}
    # The test images of each subset that a claim names, by the subset's key.
    subsets: dict[str, list[str]] = {}
    # By column and value, the test images that get a score of their own.
    groups: dict[str, dict[str, list[str]]] = {}
    # The score by which the systems are ranked, if there is any.
    ranked_by: str | None = None
    # The user's own classes, as they were when the run began.
    plugins: dict[str, Plugin] = {}
    metric_plugins: list[MetricInfo] = []
    # The commit of each pretrained model that a system runs, or the digest of its folder.
    pinned: dict[str, str] = {}
    metric_inputs: MetricInputs = MetricInputs()
    # Whether a round of human evaluation has been issued, and those rounds by name.
    has_judgments: bool = False
    issued: dict[str, IssuedRound] = {}
    # The fingerprint of each split's images.
    image_keys: dict[str, str]
    # Each stage's revision number. A stage that is not listed has revision 1.
    revisions: dict[str, int]
    # The folds, or else the replicates and the points of sweeps, by their subfolders of the study.
    substudies: dict[str, "Plan"] = {}
    seed_offset: int = 0
    # The reasons why results are stale. Whatever is drawn from this plan states them.
    staleness: list[str] = Field(default=[], exclude=True)
    # The folder that holds the study's folder. The path is not stored, so results may be moved.
    results: Path = Field(default=RESULTS, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _move_substudies_too(cls, values: dict[str, Any]) -> dict[str, Any]:
        if "results" not in values:
            return values
        below = values.get("substudies", {}).items()
        moved = {folder: {**substudy, "results": values["results"]} for folder, substudy in below}
        return {**values, "substudies": moved}

    @cached_property
    def paths(self) -> StudyPaths:
        return StudyPaths(self.name, self.results)

    @cached_property
    def systems(self) -> Systems:
        context = Context(
            self.study,
            self.paths,
            describe=lambda name, *_: self.plugins.get(name),
            pin=lambda model: self.pinned[model.name],
            seed_offset=self.seed_offset,
        )
        return Systems(context)

    @property
    def judge(self) -> AskedModel:
        """The model that judges, in a study that uses one."""
        assert self.study.evaluation.judge
        folders = answers_folder(self.results), cached_answers()
        return self.study.evaluation.judge.asked(
            "evaluation.judge", folders, lambda model: self.pinned[model.name]
        )

    @property
    def measures(self) -> Measures:
        return Measures(self.study, self.metric_plugins)

    @property
    def study_name(self) -> str:
        """The name of the study file. A substudy's `name` is this, followed by its folder."""
        return self.name.partition("/")[0]

    def with_substudies(self) -> Iterator["Plan"]:
        yield self
        for substudy in self.substudies.values():
            yield from substudy.with_substudies()

    def named(self, name: str) -> "Plan":
        """Find the plan with this name: this plan, or a substudy at any depth.

        Each level of substudy adds two parts to a name, such as `folds/1`.
        """
        if name == self.name:
            return self
        folder = "/".join(name.removeprefix(f"{self.name}/").split("/")[:2])
        return self.substudies[folder].named(name)

    @property
    def folds(self) -> list["Plan"]:
        """The plans of the cross-validation folds, if there are any.

        A plan that has folds trains nothing itself. It pools their scores and claims.
        """
        return [plan for folder, plan in self.substudies.items() if folder.startswith(FOLDS)]

    @property
    def replicates(self) -> list["Plan"]:
        """The plans of the replicates, of which this plan is the first."""
        below = self.substudies.items()
        return [self, *(plan for folder, plan in below if folder.startswith(REPLICATES))]

    def source(self, point: str) -> tuple["Plan", StudySystem]:
        """Find the plan in which a sweep's point runs, and the point's system in that plan."""
        if (changes := self.systems.substudy_points.get(point)) is None:
            return self, self.systems[point]
        plan = self.substudies[point_folder(changes)]
        return plan, plan.systems[self.systems.points[point].system]

    def sources(self, name: str) -> list[tuple["Plan", StudySystem]]:
        """List the systems that a name may stand for, each with the plan in which it runs.

        A sweep's name may stand for any of its points. Any other name stands for one system.
        """
        if self.folds:
            return self.folds[0].sources(name)
        system = self.systems[name]
        return list(map(self.source, system.points if isinstance(system, SweptSystem) else [name]))

    @property
    def backbone_keys(self) -> dict[BackboneSettings, str]:
        return {extraction.backbone: extraction.key for extraction in self.extractions.values()}

    @property
    def rows(self) -> list[StudySystem]:
        """The rows of the study's tables: every system with a caption for each test image."""
        whole = (self.systems[name] for name, results in self.outside.items() if results.complete)
        places = {name: place for place, name in enumerate(self.study.systems)}
        return sorted([*self.systems.rows, *whole], key=lambda row: places.get(row.name, math.inf))

    @property
    def papers(self) -> list[str]:
        """The papers that the study names, or that it has a system of."""
        present = {*self.study.papers, *map(paper_of, self.rows)}
        return [name for name in papers() if name in present]

    def rows_named(self, *names: str) -> list[StudySystem]:
        """The rows that have any of these names, in that order."""
        return [self.systems[name] for name in names if self.systems.get(name) in self.rows]

    @property
    def plain_names(self) -> list[str]:
        """The names of the rows, except for names that hide a built-in system."""
        return [row.name for row in self.rows if not is_hidden(row.name, self.study)]

    @property
    def partial(self) -> list[str]:
        """The outside systems that lack some test images. Each has a table of its own."""
        return [name for name, results in self.outside.items() if not results.complete]

    def comparable_systems(self, partial: str) -> list[StudySystem]:
        """List the systems that cover every test image that the outside system `partial` has."""
        return [*self.rows, *(self.systems[name] for name in self.outside[partial].peers)]

    @property
    def rounds(self) -> dict[str, RoundSettings]:
        """The rounds that have systems to judge and photographs to show, with the systems named."""
        rounds = {}
        for name, settings in self.study.human.rounds.items() if self.pictured else ():
            judged = settings.judged(self.plain_names) if settings else []
            if settings and judged and (self.manifest.has_references or settings.systems):
                judgments = min(settings.judgments, settings.judges or settings.judgments)
                changes = {"systems": tuple(judged), "judgments": judgments}
                rounds[name] = settings.model_copy(update=changes)
        return rounds

    @property
    def model_rounds(self) -> dict[str, RoundSettings]:
        return {name: settings for name, settings in self.rounds.items() if settings.is_by_model}

    @property
    def pictured(self) -> int:
        """The number of test images whose photograph is at hand."""
        return self.manifest.counts["test"] - self.manifest.unpictured

    @property
    def held_out(self) -> list[str]:
        """The test split, after the validation split if the study has one."""
        return [split for split in ("val", "test") if self.manifest.counts[split]]

    def image_files(self, *splits: str) -> dict[str, Path]:
        named = (zip(images.ids, images.files, strict=True) for images in map(self.images, splits))
        return {image: file.absolute() for pairs in named for image, file in pairs}

    def images(self, split: str, shard: int | None = None) -> StoredImages:
        part = () if shard is None else (shard, self.shards(split))
        return StoredImages(self.paths, self.manifest.root, split, *part)

    def shards(self, split: str) -> int:
        return shard_count(self.manifest.counts[split], _MOST_OF_A_SPLIT)

    def planned_images(self) -> pd.DataFrame:
        """Every image, readable or not, with the digest under which its features are kept."""
        if self.study.data.scenes:
            return scene_images(self.study.data, self.study.split, self.revision("scenes"))
        snapshot = self.results / Path(self.manifest.snapshot).relative_to(RESULTS)
        return read_table(snapshot_table(snapshot, "images"), IMAGES)

    def revision(self, stage: str) -> int:
        return self.revisions.get(stage, 1)

    def labels(self) -> list[str]:
        """List the caveats that every table and figure of this study must carry."""
        return [*self.stand_ins(), *filter(None, [self.leak()])]

    def leak(self) -> str:
        """Say how many test images are also training images, or return "" if none is.

        This can happen in a split that the user gave.
        """
        twins, tested = self.manifest.twins, self.manifest.counts["test"]
        return f"{twins:,} of {tested:,} test images have a twin in training" if twins else ""

    def stand_ins(self) -> list[str]:
        """List what this study uses in place of photographs or of a pretrained network."""
        backbones = self.study.backbones
        used = {
            "synthetic scenes": self.study.data.scenes,
            "backbone without pretrained weights": any(each.is_random for each in backbones),
            OBJECT_LABELS: any(each.source == "objects" for each in backbones),
        }
        return [stand_in for stand_in, is_used in used.items() if is_used]
