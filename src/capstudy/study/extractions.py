"""The passes of frozen backbones from which a study takes its features."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from capstudy.errors import InputError
from capstudy.features.settings import BackboneSettings
from capstudy.store.fingerprint import file_digests, fingerprint
from capstudy.store.paths import FEATURES_FOLDER, SharedPaths
from capstudy.study.revisions import REVISIONS
from capstudy.systems.catalogue import Systems


class Extraction(BaseModel, frozen=True):
    """A backbone's pass over the photographs, shared by every study that asks for the same."""

    backbone: BackboneSettings
    # Stands for the backbone's weights and the extraction code, in folder names and in params.
    key: str
    # The side of the grid of regions; 0 if only vectors are stored.
    grid: int


def choose_extractions(
    systems: Systems, images: str, earlier: dict[str, Any]
) -> dict[str, Extraction]:
    """Choose the passes that supply the study's frozen features.

    A pass that stores regions stores vectors too. Vectors come from the pass that they came from
    before, so that adding a system that needs regions retrains no other system.
    """
    study, detector = systems.study, systems.study.detector_backbone
    regions = Extraction(backbone=detector, key=_key(detector), grid=study.detector.grid)
    attended = Extraction(
        backbone=study.backbone, key=_key(study.backbone), grid=study.attention_grid
    )
    needed = {attended.key: attended.grid} if "frozen-regions" in systems.feature_names else {}
    if systems.uses_detector and study.detector.mode == "frozen":
        needed[regions.key] = regions.grid
    chosen = {"regions": regions, "frozen-regions": attended}
    for channel, backbone in [("frozen", study.backbone), ("whole", detector)]:
        key = _key(backbone)
        begun = {
            int(shard.parent.name.removeprefix("grid-"))
            for shard in Path(SharedPaths(images).backbone(key)).glob("grid-*/shard-*")
        }
        before = earlier.get("extractions", {}).get(channel, {})
        if before.get("key") == key and before["grid"] in begun:
            grid = before["grid"]
        else:
            grid = min(begun, default=needed.get(key, 0))
        chosen[channel] = Extraction(backbone=backbone, key=key, grid=grid)
    return chosen


def _key(backbone: BackboneSettings) -> str:
    """A local folder counts by its contents, so it may be moved."""
    contents = []
    if backbone.folder:
        folder = Path(backbone.folder)
        files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
        if not backbone.is_random and not any(file.suffix == ".safetensors" for file in files):
            raise InputError(f"backbone.folder: {folder} holds no .safetensors file of weights.")
        contents = file_digests(files, FEATURES_FOLDER / "digests.json")
    settings = backbone.model_dump(exclude={"folder"})
    readable = re.sub(r"[^A-Za-z0-9]+", "-", backbone.name).strip("-")
    return f"{readable}-{fingerprint(settings, contents, REVISIONS['features'])}"
