"""A user's System or Decoder, described once so that planning and drawing need not import it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from capstudy.registry import PluginError, Registry, plugin_errors, source_digest
from capstudy.settings import Settings, checked
from capstudy.store.watched import watched_digest, watched_files, watched_key
from capstudy.systems.custom.interface import System

PLUGINS = Registry("system", {})

_INPUTS = ("image", "regions", "attributes", "detected")
# The keys of a variant that capstudy reads itself. All others are the class's own settings.
SYSTEM_KEYS = {"seeds", "image_vector"}
DECODER_KEYS = {*SYSTEM_KEYS, "label_smoothing", "training", "search", "self_critical"}


class Plugin(BaseModel, frozen=True):
    target: str
    source: str
    is_decoder: bool
    settings: dict[str, Any]
    inputs: tuple[str, ...]
    fits: bool = False
    gpu: bool = False
    # The digest of the modules that the class imports and the files that its settings name, if
    # known.
    watched: str | None = None
    watched_key: str = ""

    @property
    def identity(self) -> dict[str, Any]:
        """Everything about the class and its settings that its results depend on."""
        fields = self.model_dump(mode="json", exclude={"watched", "watched_key"})
        return fields | ({"imported or named files": self.watched_key} if self.watched_key else {})

    def watched_files(self) -> list[Path]:
        found = PLUGINS.load(self.target)
        return watched_files(found, _base(found, self.target), self.settings)

    def build(self, *arguments: object) -> Any:
        """Construct the user's class with its settings, followed by these arguments."""
        found = PLUGINS.load(self.target)
        base = _base(found, self.target)
        if source_digest(found, base) != self.source:
            raise PluginError(
                f"The source of {self.target} has changed since the study's last run began. "
                "Run the study again."
            )
        if self.watched not in (None, watched_digest(found, base, self.settings)):
            raise PluginError(
                f"A module that {self.target} imports, or a file that its settings name, has "
                "changed since the study's last run began. If the class writes there itself, end "
                "that setting's name in cache_dir, log_dir or output_dir. Then run the study again."
            )
        with plugin_errors(self.target, "could not be constructed"):
            return found(found.Settings(**self.settings), *arguments)


def describe_plugin(
    name: str, system: str, given: Mapping[str, Any], earlier: Mapping[str, Any]
) -> Plugin | None:
    """Import and check the class that `system` names, with the settings of the variant `name`.

    `earlier` is what the study's last plan recorded of that variant.
    """
    if ":" not in system and system not in PLUGINS.installed:
        return None
    target, found = PLUGINS.target(system), PLUGINS.load(system)
    base = _base(found, target)
    ours = SYSTEM_KEYS if base is System else DECODER_KEYS
    required = ["caption"] if base is System else ["encode", "initial_state", "step"]

    def defines(method: str) -> bool:
        return getattr(found, method, None) is not getattr(base, method, None)

    if lacking := [method for method in required if not defines(method)]:
        raise PluginError(f"{target} must define {' and '.join(lacking)}.")
    if base is System and defines("fit") and not defines("load"):
        raise PluginError(f"{target} defines fit, so it needs load: another job does the captions.")
    if base is System and not (isinstance(found.batch_size, int) and found.batch_size > 0):
        raise PluginError(f"{target}: batch_size must be a whole number above 0.")
    if isinstance(found.features, str) or not set(found.features) <= set(_INPUTS):
        raise PluginError(f"{target}: features must be a tuple of any of {', '.join(_INPUTS)}.")
    if not found.features and base is not System:
        raise PluginError(f"{target}: a decoder needs at least one of {', '.join(_INPUTS)}.")
    if not (isinstance(found.Settings, type) and issubclass(found.Settings, Settings)):
        raise PluginError(f"{target}.Settings must be a subclass of capstudy.Settings.")
    if taken := sorted({*ours, "system"} & found.Settings.model_fields.keys()):
        raise PluginError(f"{target}: capstudy reads '{taken[0]}' itself; rename that setting.")
    class_settings = {key: value for key, value in given.items() if key not in ours}
    settings = checked(found.Settings, class_settings, f"variants.{name} ({target})").plain()
    watched = watched_digest(found, base, settings)
    return Plugin(
        target=target,
        source=source_digest(found, base),
        is_decoder=base is not System,
        settings=settings,
        watched=watched,
        watched_key=watched_key(watched, earlier),
        inputs=tuple(found.features),
        fits=base is System and defines("fit"),
        gpu=base is System and found.gpu,
    )


def _base(found: type, target: str) -> type:
    if issubclass(found, System):
        return System
    from capstudy.systems.neural.decoder import Decoder

    if not issubclass(found, Decoder):
        raise PluginError(f"{target} must be a subclass of capstudy.System or capstudy.Decoder.")
    return Decoder
