"""The passes of frozen backbones from which a study takes its features."""

import math
import re
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from capstudy.data.needs import Users
from capstudy.errors import InputError
from capstudy.features.backbones.model_types import is_vit_mae
from capstudy.features.given.source import Source
from capstudy.features.given.sources import open_source
from capstudy.features.packs import PackPlanner
from capstudy.features.settings import BackboneSettings
from capstudy.store.cache import digests_file
from capstudy.store.fingerprint import file_digests, fingerprint
from capstudy.study.downloads import instances_folder
from capstudy.study.revisions import REVISIONS
from capstudy.systems.assembly import Systems


class Extraction(BaseModel, frozen=True):
    """Where one kind of a study's frozen features comes from."""

    backbone: BackboneSettings
    # Identifies the backbone's weights and the extraction code, in folder names and in params.
    key: str
    # The side of the grid of regions; 0 if only vectors are asked for, and 1 for a file's regions.
    grid: int
    # For requests of memory: the size of an image's regions, in cells of 1,024 channels.
    cells: int = 0
    # The files that hold the features of the study's images, or will hold them once extracted.
    packs: list[str] = []


def choose_extractions(
    systems: Systems, images: pd.DataFrame, root: str, planner: PackPlanner
) -> dict[str, Extraction]:
    """Choose the packs that supply the study's frozen features. `root` is the data's folder.

    A pass that stores regions stores vectors too, so the regions that are needed come first.
    """
    if not (study := systems.study).backbone:
        return {}
    detector = study.detector_backbone
    frozen_detector = systems.uses_detector and study.detector.mode == "frozen"
    attending = Users(name for name in systems if "frozen-regions" in systems[name].feature_names)
    features = {
        "regions": (detector, study.detector.grid, frozen_detector),
        "frozen-regions": (study.backbone, study.attention_grid, bool(attending)),
        "frozen": (study.backbone, 0, True),
        "whole": (detector, 0, True),
    }
    keys, chosen = {backbone: _key(backbone, root) for backbone in study.backbones}, {}
    for name, (backbone, grid, needed) in features.items():
        cells = grid**2
        if backbone.is_given and grid:
            # Regions from a file are taken as they are. Without any, the detector reads the vector.
            shape = given_source(backbone, root).region_shape() if needed else None
            grid, cells = (1, math.ceil(math.prod(shape) / 1024)) if shape else (0, 0)
            if name == "frozen-regions" and needed and not grid:
                raise InputError(
                    f"{attending.need('regions')}, but the backbone {backbone.name} has only one "
                    "vector for each image."
                )
        key = keys[backbone]
        packs = planner.choose(pack_rows(backbone, images), key, grid, backbone.is_given)
        chosen[name] = Extraction(backbone=backbone, key=key, grid=grid, cells=cells, packs=packs)
        planner.extracted += packs if needed else []
    return chosen


def given_source(backbone: BackboneSettings, root: str) -> Source:
    is_the_datas = backbone.source == "objects" and not backbone.path
    return open_source(backbone, instances_folder(root) if is_the_datas else root)


def pack_rows(backbone: BackboneSettings, images: pd.DataFrame) -> list[str]:
    """Return the names under which packs hold these images: their digests, or else their ids."""
    return images["image_id" if backbone.is_given else "digest"].tolist()


def _key(backbone: BackboneSettings, root: str) -> str:
    """Make the key of a backbone's features, from its settings and the extraction code's revision.

    Local weights and features are identified by their contents, so they may be moved.
    """
    contents = []
    if backbone.is_given:
        source = given_source(backbone, root)
        contents = file_digests(source.files, digests_file(source.files[0].parent))
        # Where each image has a file, the files' names say whose features they are.
        contents += [file.name for file in source.files if source.is_named_by_files]
    elif backbone.folder:
        folder = Path(backbone.folder)
        files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
        if not backbone.is_random and not any(file.suffix == ".safetensors" for file in files):
            raise InputError(f"backbone.folder: {folder} holds no .safetensors file of weights.")
        contents = file_digests(files, digests_file(folder))
    settings = backbone.model_dump(
        exclude={"folder", "path", *(["vector"] if backbone.vector == "mean" else [])}
    )
    if is_vit_mae(backbone):
        settings["patches"] = "all, in order"
    readable = re.sub(r"[^A-Za-z0-9]+", "-", backbone.name).strip("-")
    return f"{readable}-{fingerprint(settings, contents, REVISIONS['features'])}"
