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
from capstudy.store.atomic import StrPath
from capstudy.store.damage import read_cache
from capstudy.store.format import Format
from capstudy.store.progress import progress
from capstudy.store.records import read_record, write_record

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
        """Yield a row for each item, in blocks. Blocks that are missing or damaged are computed."""
        for start in range(0, len(items), _ITEMS_A_PART):
            path = self.folder / f"{name}-{start}.safetensors"
            if read_cache(path, lambda kept: read_array(kept, PART)) is None:
                part = items[start : start + _ITEMS_A_PART]
                write_array(path, compute(part), PART, with_checksum=True)
                log.info("%s: %d of %d", name, start + len(part), len(items))
            yield read_array(path, PART)

    def texts(
        self,
        name: str,
        items: Sequence[Item],
        compute: Callable[[Sequence[Item]], list[str]],
        size: int,
    ) -> list[str]:
        """A text for each item, computed and kept `size` at a time."""
        texts, starts = [], range(0, len(items), size)
        for start in progress(starts, len(starts), f"{name}, batches"):
            path = self.folder / f"{name}-{start}-{size}.json"
            if read_cache(path, lambda kept: read_record(kept, PART)) is None:
                write_record(path, {"texts": compute(items[start : start + size])}, PART)
            texts += read_record(path, PART)["texts"]
        return texts


@contextmanager
def kept_parts(path: StrPath, identity: str) -> Iterator[Parts]:
    """Yield the parts of a resumable pass, and remove their folder when the pass succeeds.

    `identity` is the fingerprint of all that the pass reads. Parts with another identity are
    removed.
    """
    folder = Path(path)
    for earlier in folder.glob("*"):
        if earlier.name != identity:
            shutil.rmtree(earlier, ignore_errors=True)
    if (folder / identity).exists():
        log.info("Resuming, with the parts that an earlier job finished.")
    yield Parts(folder / identity)
    shutil.rmtree(folder, ignore_errors=True)
