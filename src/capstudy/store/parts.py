"""A long pass in parts, which are kept on disk so that a stopped job loses one part at most."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from capstudy.store.arrays import read_array, write_array
from capstudy.store.format import Format

log = logging.getLogger(__name__)
PART = Format("part", 1)
Item = TypeVar("Item")
_ITEMS_A_PART = 1024


@dataclass(frozen=True)
class Parts:
    folder: Path

    def blocks(
        self, name: str, items: Sequence[Item], compute: Callable[[Sequence[Item]], NDArray[Any]]
    ) -> Iterator[NDArray[Any]]:
        """A row for each item, in blocks. Those that are not kept yet are computed."""
        for start in range(0, len(items), _ITEMS_A_PART):
            path = self.folder / f"{name}-{start}.safetensors"
            if not path.exists():
                part = items[start : start + _ITEMS_A_PART]
                write_array(path, compute(part), PART)
                log.info("%s: %d of %d", name, start + len(part), len(items))
            yield read_array(path, PART)


@contextmanager
def kept_parts(folder: Path, identity: str) -> Iterator[Parts]:
    """`identity` is the fingerprint of all that the pass reads. `folder` is removed on success."""
    for earlier in folder.glob("*"):
        if earlier.name != identity:
            shutil.rmtree(earlier, ignore_errors=True)
    if (folder / identity).exists():
        log.info("Resuming, with the parts that an earlier job finished.")
    yield Parts(folder / identity)
    shutil.rmtree(folder, ignore_errors=True)
