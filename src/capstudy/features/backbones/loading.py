"""Building the backbone that a study names."""

import logging
from importlib import import_module
from pathlib import Path

import torch

from capstudy.errors import InputError
from capstudy.features.backbones.base import Backbone
from capstudy.features.settings import BackboneSettings
from capstudy.store.atomic import StrPath

log = logging.getLogger(__name__)

# Each of these libraries takes seconds to import, so only the library in use is imported.
_SOURCES = {
    "builtin": ("small", "SmallBackbone"),
    "huggingface": ("from_huggingface", "HuggingFaceBackbone"),
    "timm": ("from_timm", "TimmBackbone"),
    "torchvision": ("from_torchvision", "TorchvisionBackbone"),
}


def load_backbone(settings: BackboneSettings, revision: str | None = None) -> Backbone:
    """Return the network in evaluation mode. Random weights are the same in every job.

    `revision` is the revision that an earlier load used. Without it, cached weights are preferred
    to newer weights.
    """
    module, name = _SOURCES[settings.source]
    build = getattr(import_module(f"capstudy.features.backbones.{module}"), name)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            backbone = build(settings, revision).eval()
    except (OSError, RuntimeError, ValueError, KeyError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        wanted = f" at revision {revision}" if revision else ""
        raise InputError(
            f"The {settings.source} backbone '{settings.folder or settings.name}' cannot be loaded"
            f"{wanted} ({cause}).\nCheck its name, or set backbone.folder to a local copy with a "
            "model.safetensors."
        ) from None
    if backbone.revision:
        log.info("Backbone: %s, revision %s", settings.name, backbone.revision)
    return backbone


def fetched_revision(mark: StrPath) -> str | None:
    """Return the revision that `fetch_weights` wrote in its marker file, if it wrote any."""
    return (Path(mark).read_text().strip() or None) if Path(mark).is_file() else None
