"""All that a system may know of its study while it is built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capstudy.hub import HubModel
from capstudy.store.paths import StudyPaths
from capstudy.systems.plugins import Plugin
from capstudy.systems.settings import SystemSettings


@dataclass(frozen=True)
class Context:
    study: SystemSettings
    paths: StudyPaths
    # Given a variant's name, its `system` and its settings, this finds the user's class, if any.
    describe: Callable[[str, str, Mapping[str, Any]], Plugin | None] = lambda *variant: None
    # Given a pretrained model, this returns the revision at which the study runs it.
    pin: Callable[[HubModel], str] = lambda model: ""
    # A replicate adds this to its models' seeds.
    seed_offset: int = 0

    def hub_model(self, source: str, revision: str | None) -> HubModel:
        model = HubModel(str(Path(source).expanduser()) if source[:1] == "~" else source, revision)
        return model._replace(pinned=self.pin(model))
