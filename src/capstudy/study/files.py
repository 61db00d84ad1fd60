"""Finding and reading study files, which may extend each other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from capstudy.data.settings import SPLITS
from capstudy.errors import InputError, suggestion
from capstudy.features.backbones.model_types import is_siglip
from capstudy.features.settings import BackboneSettings
from capstudy.settings import check_name, checked, merged, with_setting
from capstudy.study.home import workflow_folder
from capstudy.study.model import Study
from capstudy.study.stored import earlier_plan
from capstudy.study.yaml_files import read_yaml

# The setting that says which data set, method or network a block is about. A block that changes
# this setting inherits nothing from the block that it replaces.
_IDENTITY = {"data": "name", "split": "method", "backbone": "name"}


def study_files() -> dict[str, Path]:
    """Find every study's file, by name. A file in the working folder hides a packaged file."""
    folders = [workflow_folder() / "config/studies", Path("config/studies")]
    return {
        path.stem: path
        for folder in folders
        for path in sorted([*folder.glob("*.yml"), *folder.glob("*.yaml")])
        if not path.name.startswith(".")
    }


def load_study(name: str, changes: Mapping[str, Any] | None = None) -> Study:
    """Read a study's settings. No plugin is imported; `resolve_study` does that.

    For a substudy, `changes` holds the values to override, by dotted setting.
    """
    files = study_files()
    if name not in files:
        raise InputError(f"There is no config/studies/{name}.yaml; {suggestion(name, files)}")
    check_name(name)
    values = _resolve([name], files)
    for setting, value in (changes or {}).items():
        values = _changed(values, setting, value)
    study = checked(Study, values, "settings" if changes else files[name])
    detector_backbone = study.detector.backbone and _with_vector(
        study.detector.backbone, name, "regions"
    )
    detector = study.detector.model_copy(update={"backbone": detector_backbone})
    backbone = study.backbone and _with_vector(study.backbone, name, "frozen")
    return study.model_copy(update={"backbone": backbone, "detector": detector})


def _changed(values: dict[str, Any], setting: str, value: Any) -> dict[str, Any]:
    block, _, key = setting.rpartition(".")
    if block == "split.limit" and isinstance(limit := values.get("split", {}).get("limit"), int):
        values = with_setting(values, block, dict.fromkeys(SPLITS, limit))
    if block.endswith("backbone") and key == "name":
        # A folder of the old network's weights must not stand in for the new one.
        values = with_setting(values, f"{block}.folder", None)
    return with_setting(values, setting, value)


def _with_vector(backbone: BackboneSettings, study: str, extraction: str) -> BackboneSettings:
    """Choose a SigLIP backbone's image vector, if the study file does not name one.

    The default is the pooled embedding, but a study that has already run keeps its earlier vector.
    """
    if "vector" in backbone.model_fields_set or not is_siglip(backbone):
        return backbone
    earlier = earlier_plan(study).get("extractions", {}).get(extraction, {}).get("backbone", {})
    vector = (
        earlier.get("vector", backbone.vector) if earlier.get("name") == backbone.name else "pooled"
    )
    return backbone.model_copy(update={"vector": vector})


def _resolve(chain: list[str], files: dict[str, Path]) -> dict[str, Any]:
    """Read the last study of the chain, laid over the studies that it extends."""
    path = files[chain[-1]]
    values = read_yaml(path)
    if "extends" not in values:
        return values
    parent = str(values.pop("extends"))
    if parent not in files:
        raise InputError(f"{path}: extends: no study '{parent}'; {suggestion(parent, files)}")
    if parent in chain:
        raise InputError(f"{path}: studies extend in a circle: {' > '.join([*chain, parent])}.")
    inherited = _resolve([*chain, parent], files)
    # A study that names its own systems is no longer about the papers of the study that it extends.
    if "systems" in values:
        inherited.pop("papers", None)
    return merged(_still_relevant(inherited, values), values)


def _still_relevant(inherited: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, block in inherited.items():
        change = overrides.get(key)
        if not (isinstance(block, dict) and isinstance(change, dict)):
            kept[key] = block
        elif _IDENTITY.get(key) not in change or change[_IDENTITY[key]] == block.get(
            _IDENTITY[key]
        ):
            kept[key] = _still_relevant(block, change)
    return kept
