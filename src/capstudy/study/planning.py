"""From a resolved study and its data to its plan, and the plans of its substudies."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from capstudy.data.lengths import with_max_length
from capstudy.data.manifest import (
    DatasetManifest,
    read_manifest,
    scene_images,
    scenes_manifest,
    split_fingerprints,
)
from capstudy.data.ratings import find_ratings
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError
from capstudy.features.packs import PackPlanner
from capstudy.store.paths import JUDGMENTS
from capstudy.store.pending import Pending
from capstudy.study.claims import subset_images
from capstudy.study.downloads import downloaded, known_downloads
from capstudy.study.extractions import choose_extractions
from capstudy.study.metric_inputs import find_metric_inputs
from capstudy.study.model import Study
from capstudy.study.plan import Plan
from capstudy.study.resolving import Resolved
from capstudy.study.revisions import REVISIONS
from capstudy.study.submission import image_folders
from capstudy.study.substudies import TRAINING_IMAGES, naming
from capstudy.systems.external.results import check_results


class Planner:
    """The state that the studies of one run share while they are planned. It writes no file."""

    def __init__(self) -> None:
        self.pending = Pending()
        self.packs = PackPlanner(self.pending)
        # Manifests are cached, because most substudies have the same data and split.
        self._read = cache(partial(read_manifest, pending=self.pending))

    def read_data(
        self, name: str, study: Study, folder: str | None
    ) -> tuple[DataSettings, DatasetManifest, pd.DataFrame]:
        """The study's data with its path filled in, its manifest, and its table of images."""
        if study.data.scenes:
            drawn = study.data, study.split, REVISIONS["scenes"]
            return study.data, scenes_manifest(*drawn), scene_images(*drawn)
        if not (folder or study.data.path or study.data.name in known_downloads()):
            raise InputError(
                f"The study {name} needs the data set {study.data.name}. "
                f"Point at your copy: --config studies={name} data=PATH"
            )
        path = folder or study.data.path or str(downloaded(study.data.name))
        located = study.data.model_copy(update={"path": path})
        return located, *self._read(located, _split(study, Path(path)))


def make_plan(
    name: str, resolved: Resolved, data: str | None, earlier: dict[str, Any], planner: Planner
) -> Plan:
    """Plan a study and its substudies.

    `data` is the `--config data=` folder, and `earlier` is the record of the study's last plan.
    """
    study = resolved.study
    if data and study.data.scenes:
        raise InputError(f"The study {name} draws its own scenes, so data= cannot be used with it.")
    written = earlier.get("study", {}).get("data", {})
    if not data and (written.get("name"), written.get("path")) == (
        study.data.name,
        study.data.path,
    ):
        data = earlier["remembered_data"]
    located, found, images = planner.read_data(name, study, data)
    needs_objects = study.computes("chair") or any(
        metric.needs_objects for metric in resolved.metric_plugins
    )
    test_ids = images.loc[images["split"] == "test", "image_id"].tolist()
    extractions, substudies = (
        choose_extractions(resolved.systems, images["digest"].tolist(), planner.packs),
        {},
    )
    for folder, substudy in resolved.substudies.items():
        with naming(folder):
            substudies[folder] = make_plan(f"{name}/{folder}", substudy, data, {}, planner)
    plan = Plan(
        name=name,
        study=with_max_length(study, found.max_length),
        manifest=found,
        extractions=extractions,
        substudies=substudies,
        seed_offset=resolved.systems.context.seed_offset,
        remembered_data=data,
        outside=check_results(study.outside, images, study.data, study.split, planner.pending),
        ratings=find_ratings(found.root) if study.language.is_english else None,
        submission=image_folders(study.submission, found.root, planner.pending)
        if study.submission
        else {},
        claims=resolved.claims,
        subsets=subset_images(resolved.claims, test_ids, located),
        plugins=resolved.plugins,
        pinned=resolved.pinned,
        metric_plugins=resolved.metric_plugins,
        metric_inputs=find_metric_inputs(study, found.root, needs_objects),
        has_judgments=any((JUDGMENTS / name).glob("*/key.json")),
        image_keys=split_fingerprints(images),
        revisions=REVISIONS,
    )
    for round_name, settings in plan.rounds.items():
        if lacking := [system for system in settings.systems or () if system in plan.partial]:
            raise InputError(
                f"human.rounds.{round_name}: {lacking[0]} lacks some test images; leave it out."
            )
    for point, changes in ({} if plan.folds else plan.systems.substudy_points).items():
        available = plan.source(point)[0].manifest.counts["train"]
        if changes.get(TRAINING_IMAGES, 0) > available:
            raise InputError(
                f"{name}: sweeps: {TRAINING_IMAGES} is {changes[TRAINING_IMAGES]:,}, but there "
                f"are only {available:,} training images."
            )
    return plan


def _split(study: Study, data: Path) -> SplitSettings:
    """Return the split's settings, with the file of Karpathy's split filled in if COCO needs it.

    COCO comes without that file, so it is fetched unless it is already in the data's folder.
    """
    wanted = (study.data.name, study.split.method, study.split.file) == (
        "coco2014",
        "karpathy",
        None,
    )
    patterns = (depth + "dataset_*.json" for depth in ("", "*/", "*/*/"))
    if wanted and data.is_dir() and not any(any(data.glob(pattern)) for pattern in patterns):
        return study.split.model_copy(
            update={"file": str(downloaded("karpathy") / "dataset_coco.json")}
        )
    return study.split
