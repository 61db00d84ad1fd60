"""The name and version that every stored file carries."""

from collections.abc import Mapping
from dataclasses import dataclass

from capstudy.errors import InputError
from capstudy.store.atomic import StrPath


@dataclass(frozen=True)
class Format:
    """A kind of stored file, which is defined in the module that writes such files."""

    name: str
    version: int
    # The earliest version that can be read. An older file must be migrated first.
    earliest: int = 1

    @property
    def stamp(self) -> dict[str, str]:
        return {"format": f"capstudy.{self.name}", "version": str(self.version)}

    def check(self, path: StrPath, stamp: Mapping[str, str]) -> None:
        if stamp.get("format") != self.stamp["format"]:
            raise InputError(f"{path} is not a capstudy {self.name} file.")
        if int(stamp["version"]) < self.earliest:
            raise InputError(f"{path} has not been brought up to date. Run: capstudy status")
        if int(stamp["version"]) > self.version:
            raise InputError(
                f"{path} has {self.name} format {stamp['version']}, but this capstudy reads up to "
                f"{self.version}. Upgrade capstudy."
            )
