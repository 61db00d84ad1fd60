"""Opens the source that a backbone's settings name."""

from pathlib import Path

from capstudy.features.given.objects import ObjectLabels
from capstudy.features.given.source import Source
from capstudy.features.settings import BackboneSettings


def open_source(backbone: BackboneSettings, root: str) -> Source:
    """Open a backbone's files. `root` is the data's folder."""
    path = Path(backbone.path or root).expanduser()
    return ObjectLabels(path)
