"""Classes by name: built in, installed under an entry point, or given as `module:Class`.

Nothing is imported until it is asked for, so a user's code runs only when something names it.
"""

import hashlib
import logging
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from capstudy.errors import InputError, choices

log = logging.getLogger(__name__)
_DATA_FOLDERS = ("results", "judgments", "downloads", "submissions")


class PluginError(InputError):
    """A user's own class has failed."""


@dataclass(frozen=True)
class Registry:
    """The classes of one kind, such as `metric`. `built_in` gives each name's `module:Class`."""

    kind: str
    built_in: Mapping[str, str]

    @cached_property
    def installed(self) -> dict[str, str]:
        """The entry points of the group `capstudy.<kind>s`. None can replace a built-in name."""
        from importlib.metadata import entry_points

        found = entry_points(group=f"capstudy.{self.kind}s")
        return {entry.name: entry.value for entry in found if entry.name not in self.built_in}

    def target(self, name: str) -> str:
        """Return the `module:Class` that a name stands for."""
        if target := name if ":" in name else self.built_in.get(name) or self.installed.get(name):
            return target
        known = choices(name, [*self.built_in, *self.installed])
        raise InputError(f"There is no {self.kind} '{name}'; {known}, or give module:Class.")

    def load(self, name: str, base: type = object) -> Any:
        """Import a class, from the working folder or an installed package."""
        target = self.target(name)
        if name in self.built_in:
            return pkgutil.resolve_name(target)
        # Never import from the folders of data. They may have come from someone else, and even
        # commands that only read results load classes.
        if (top := target.partition(".")[0]) in _DATA_FOLDERS and Path(top).is_dir():
            raise PluginError(f"{target}: no code is run from {top}/. Move the module elsewhere.")
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.insert(0, here)
        with plugin_errors(target, "could not be imported"):
            found = pkgutil.resolve_name(target)
        if not isinstance(found, type) or not issubclass(found, base):
            wanted = "class" if base is object else f"subclass of capstudy.{base.__name__}"
            raise PluginError(f"{target} must be a {wanted}.")
        return found


@contextmanager
def plugin_errors(target: str, failure: str) -> Iterator[None]:
    """Log the traceback of whatever a user's class raises, and stop with an error that names it."""
    try:
        yield
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        log.error("The traceback of %s:", target, exc_info=error)
        reason = str(error).strip().partition("\n")[0][:300]
        raise PluginError(f"{target} {failure}: {type(error).__name__}: {reason}") from error


def source_digest(plugin: type, base: type) -> str:
    """Return a hash of the files that define a user's class and its ancestors below `base`."""
    ancestors = (ancestor for ancestor in plugin.__mro__ if ancestor not in base.__mro__)
    modules = dict.fromkeys(sys.modules[ancestor.__module__] for ancestor in ancestors)
    files = (Path(getattr(module, "__file__", None) or "") for module in modules)
    source = b"".join(file.read_bytes() for file in files if file.is_file())
    return hashlib.sha256(source).hexdigest()[:16]
