"""The passes of frozen backbones from which a study takes its features."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from capstudy.errors import InputError
from capstudy.features.backbones.model_types import is_vit_mae
from capstudy.features.packs import PackPlanner
from capstudy.features.settings import BackboneSettings
from capstudy.store.cache import digests_file
from capstudy.store.fingerprint import file_digests, fingerprint
from capstudy.study.revisions import REVISIONS
from capstudy.systems.assembly import Systems


class Extraction(BaseModel, frozen=True):
    """Where one kind of a study's frozen features comes from."""

    backbone: BackboneSettings
    # Identifies the backbone's weights and the extraction code, in folder names and in params.
    key: str
    # The side of the grid of regions; 0 if only vectors are asked for.
    grid: int
    # The files that hold the features of the study's images, or will hold them once extracted.
    packs: list[str] = []


def choose_extractions(
    systems: Systems, digests: Sequence[str], planner: PackPlanner
) -> dict[str, Extraction]:
    """Choose the packs that supply the study's frozen features.

    A pass that stores regions stores vectors too, so the regions that are needed come first.
    """
    study, detector = systems.study, systems.study.detector_backbone
    frozen_detector = systems.uses_detector and study.detector.mode == "frozen"
    attends = "frozen-regions" in systems.feature_names
    features = {
        "regions": (detector, study.detector.grid, frozen_detector),
        "frozen-regions": (study.backbone, study.attention_grid, attends),
        "frozen": (study.backbone, 0, True),
        "whole": (detector, 0, True),
    }
    chosen = {}
    for name, (backbone, grid, needed) in features.items():
        key = _key(backbone)
        packs = planner.choose(digests, key, grid)
        chosen[name] = Extraction(backbone=backbone, key=key, grid=grid, packs=packs)
        planner.extracted += packs if needed else []
    return chosen


def _key(backbone: BackboneSettings) -> str:
    """Make the key of a backbone's features, from its settings and the extraction code's revision.

    A local folder of weights is identified by its contents, so the folder may be moved.
    """
    contents = []
    if backbone.folder:
        folder = Path(backbone.folder)
        files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
        if not backbone.is_random and not any(file.suffix == ".safetensors" for file in files):
            raise InputError(f"backbone.folder: {folder} holds no .safetensors file of weights.")
        contents = file_digests(files, digests_file(folder))
    settings = backbone.model_dump(
        exclude={"folder", *(["vector"] if backbone.vector == "mean" else [])}
    )
    if is_vit_mae(backbone):
        settings["patches"] = "all, in order"
    readable = re.sub(r"[^A-Za-z0-9]+", "-", backbone.name).strip("-")
    return f"{readable}-{fingerprint(settings, contents, REVISIONS['features'])}"
