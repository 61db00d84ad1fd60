"""Recognising a Hugging Face backbone without loading it."""

import re
from pathlib import Path

from capstudy.features.settings import BackboneSettings
from capstudy.hub import cached_folder


def is_vit_mae(backbone: BackboneSettings) -> bool:
    """Whether the backbone is a ViT-MAE, which by default masks and shuffles its patches."""
    return _has_type(backbone, rb"vit_mae", "^facebook/vit-mae-")


def is_siglip(backbone: BackboneSettings) -> bool:
    return _has_type(backbone, rb"siglip\w*", "(?i)siglip")


def _has_type(backbone: BackboneSettings, model_type: bytes, name: str) -> bool:
    """Whether the model's config.json has this type.

    Until config.json has been fetched, the model's name is matched against `name` instead.
    """
    if backbone.source != "huggingface":
        return False
    source = backbone.folder or backbone.name
    folder = Path(source) if Path(source).is_dir() else cached_folder(source)
    if folder and (config := folder / "config.json").is_file():
        # A config that is not JSON is left for the loader to report.
        return bool(re.search(rb'"model_type"\s*:\s*"%s"' % model_type, config.read_bytes()))
    return bool(re.search(name, source))
