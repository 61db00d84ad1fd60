"""The files that a plan's jobs will read. Planning only lists them, and a run writes them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from capstudy.store.format import Format
from capstudy.store.records import write_record


class Pending(dict[Path, Callable[[], None]]):
    """For each path, the function that writes it."""

    def add_record(self, path: Path, record: Mapping[str, Any], kind: Format) -> None:
        """Add a record to be written, unless its file exists.

        The path is named for the record's contents, so an existing file is already right.
        """
        if not path.exists():
            self[path] = partial(write_record, path, record, kind)

    def write_all(self) -> None:
        while self:
            self.popitem()[1]()
