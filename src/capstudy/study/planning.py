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
from capstudy.data.needs import DataNeeds, refuse_lacks
from capstudy.data.ratings import find_ratings
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError
from capstudy.features.packs import PackPlanner
from capstudy.store.pending import Pending
from capstudy.study.downloads import (
    NotDownloadedError,
    downloaded,
    downloaded_data,
    known_downloads,
)
from capstudy.study.extractions import choose_extractions
from capstudy.study.groups import find_groups
from capstudy.study.issued import issued_rounds
from capstudy.study.measures import Measures
from capstudy.study.metric_inputs import find_metric_inputs
from capstudy.study.model import Study
from capstudy.study.needs import data_needs, lack_of_backbone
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
        self, name: str, study: Study, needs: DataNeeds, folder: str | None
    ) -> tuple[DataSettings, DatasetManifest, pd.DataFrame]:
        """The study's data with its path filled in, its manifest, and its table of images.

        The table has the images that the study does not use too, with an empty split.
        """
        if study.data.scenes:
            drawn = study.data, study.split, REVISIONS["scenes"]
            return study.data, scenes_manifest(*drawn), scene_images(*drawn)
        path = folder or study.data.path
        if not path and study.data.name in known_downloads():
            path = str(downloaded_data(study.data.name, bool(needs.photographs or needs.rounds)))
        if not path and needs.references and "data" in study.model_fields_set:
            raise InputError(
                f"The study {name} needs the data set {study.data.name}. "
                f"Point at your copy: --config studies={name} data=PATH"
            )
        located = study.data.model_copy(update={"path": path})
        return located, *self._read(located, _split(study, Path(path or ".")), needs)


def make_plan(
    name: str,
    resolved: Resolved,
    data: str | None,
    earlier: dict[str, Any],
    planner: Planner,
    needs: DataNeeds | None = None,
) -> Plan:
    """Plan a study and its substudies.

    `data` is the `--config data=` folder, and `earlier` is the record of the study's last plan. A
    substudy is given its study's `needs`, so that it has the same images.
    """
    study, issued = resolved.study, issued_rounds(name)
    if data and study.data.scenes:
        raise InputError(f"The study {name} draws its own scenes, so data= cannot be used with it.")
    written = earlier.get("study", {}).get("data", {})
    is_same_data = (written.get("name"), written.get("path")) == (study.data.name, study.data.path)
    data = data or (earlier["remembered_data"] if is_same_data else None)
    assembled = (each.systems for each in resolved.with_substudies())
    needs = needs or data_needs(study, assembled, resolved.metric_plugins, resolved.claims, issued)
    lacks = lack_of_backbone(study, resolved.systems, resolved.claims)
    try:
        located, manifest, known = planner.read_data(name, study, needs, data)
    except NotDownloadedError:
        refuse_lacks(lacks)
        raise
    except InputError as error:
        raise InputError("\n".join([*lacks, str(error)])) from None
    refuse_lacks([*lacks, *_lack_of_sample(manifest, needs)])
    images = known[known["split"] != ""]
    test_ids = images.loc[images["split"] == "test", "image_id"].tolist()
    groups = find_groups(study.evaluation.by, resolved.claims, test_ids, located, needs)
    extractions = choose_extractions(resolved.systems, images, manifest.root, planner.packs)
    substudies = {}
    for folder, substudy in resolved.substudies.items():
        with naming(folder):
            substudies[folder] = make_plan(f"{name}/{folder}", substudy, data, {}, planner, needs)
    plan = Plan(
        name=name,
        study=with_max_length(study, manifest.max_length),
        manifest=manifest,
        extractions=extractions,
        substudies=substudies,
        seed_offset=resolved.systems.context.seed_offset,
        remembered_data=data,
        outside=check_results(study.outside, known, study.data, study.split, planner.pending),
        ratings=find_ratings(manifest.root) if study.language.is_english else None,
        submission=image_folders(study.submission, manifest.root, planner.pending)
        if study.submission
        else {},
        claims=resolved.claims,
        subsets=groups.subsets,
        groups=groups.by_column,
        ranked_by=Measures(study, resolved.metric_plugins).ranking_key(),
        plugins=resolved.plugins,
        pinned=resolved.pinned,
        metric_plugins=resolved.metric_plugins,
        metric_inputs=find_metric_inputs(study, manifest, resolved.metric_plugins),
        has_judgments=bool(issued),
        issued=issued,
        image_keys=split_fingerprints(images),
        revisions=REVISIONS,
    )
    _check(plan)
    return plan


def _lack_of_sample(manifest: DatasetManifest, needs: DataNeeds) -> list[str]:
    if not needs.rounds or manifest.unpictured < manifest.counts["test"]:
        return []
    return [
        f"{needs.rounds.need('photographs')}, but '{manifest.root}' holds none of the test images. "
        "Set `photographs` under `data` to a folder that has at least those to be judged."
    ]


def _check(plan: Plan) -> None:
    for round_name, settings in plan.rounds.items():
        if lacking := [system for system in settings.systems or () if system in plan.partial]:
            raise InputError(
                f"human.rounds.{round_name}: {lacking[0]} lacks some test images; leave it out."
            )
    for point, changes in ({} if plan.folds else plan.systems.substudy_points).items():
        available = plan.source(point)[0].manifest.counts["train"]
        if changes.get(TRAINING_IMAGES, 0) > available:
            raise InputError(
                f"{plan.name}: sweeps: {TRAINING_IMAGES} is {changes[TRAINING_IMAGES]:,}, but "
                f"there are only {available:,} training images."
            )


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
