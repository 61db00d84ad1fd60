"""Frozen features, kept by each image's content and the backbone, and shared by all studies.

The features lie in a few large packs. A pack is named for the list of its images' digests, which is
stored once for all backbones. The pack has a row for each image, in the order of that list.
Features that are read from files have no photograph, so their packs list the images' ids.
"""

import math
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.features.stored import FEATURES, read_features
from capstudy.store.arrays import write_array
from capstudy.store.damage import damaged, read_cache
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.paths import BackbonePaths, pack_list
from capstudy.store.pending import Pending
from capstudy.store.records import read_record, write_record

# The field `digests` lists the digests of the pack's images.
PACK_LIST = Format("pack-list", 1)

_IMAGES_A_SHARD, _MOST_SHARDS, _BLOCK = 1024, 16, 256


def shard_count(images: int, most: int = _MOST_SHARDS) -> int:
    """Return the number of shards for this many images.

    The number depends on the data alone, so that no setting can change it and redo the work. A
    shard's name does not say how many shards there are, so a change here needs new revisions.
    """
    return min(math.ceil(images / _IMAGES_A_SHARD), most)


def pack_name(file: str) -> str:
    return Path(file).name.partition(".")[0].removeprefix("pack-")


def pack_digests(file: str) -> list[str]:
    """Return the digest of each row's image, or an empty list if the pack's list is lost."""
    listed = read_cache(pack_list(pack_name(file)), lambda path: read_record(path, PACK_LIST))
    return listed["digests"] if listed else []


class PackPlanner:
    """Chooses the packs for the studies of one run, so that no image is extracted twice."""

    def __init__(self, pending: Pending) -> None:
        self._pending = pending
        # The packs that the run will extract, and the digests of each new pack by its name.
        self.extracted: list[str] = []
        self._new: dict[str, list[str]] = {}

    def choose(
        self, digests: Sequence[str], backbone: str, grid: int, in_one: bool = False
    ) -> list[str]:
        """Return stored or planned packs that hold these images, and new packs for the rest.

        With a grid of 0 the packs hold vectors, which a pass with any grid gives. With `in_one`,
        the rest all go into one pack.
        """
        paths, part = BackbonePaths(backbone), "regions" if grid else "vectors"
        pattern = paths.pack(grid or "*", "*", part)
        planned = (
            file if grid else file.replace(".regions.", ".vectors.") for file in self.extracted
        )
        stored = sorted(map(str, Path().glob(pattern)))
        missing, chosen = dict.fromkeys(digests), []
        for file in [*stored, *(file for file in planned if fnmatch(file, pattern))]:
            if missing and (held := missing.keys() & self._digests(file)):
                missing = {digest: None for digest in missing if digest not in held}
                chosen.append(file)
        count = 1 if in_one else shard_count(len(missing))
        for rows in np.array_split(list(missing), count) if missing else ():
            name = fingerprint(listed := rows.tolist())
            self._new[name] = listed
            chosen.append(paths.pack(grid, name, part))
            if not pack_digests(chosen[-1]):
                record = {"digests": listed}
                self._pending[pack_list(name)] = partial(
                    write_record, pack_list(name), record, PACK_LIST
                )
        return chosen

    def _digests(self, file: str) -> list[str]:
        return self._new.get(pack_name(file)) or pack_digests(file)


def write_pack(file: str, features: NDArray[Any], at_hand: NDArray[np.bool_]) -> None:
    """Write a pack, with `features` in the rows of the images `at_hand` and NaN elsewhere."""
    rows = np.full((len(at_hand), *features.shape[1:]), np.nan, features.dtype)
    rows[at_hand] = features
    write_array(file, rows, FEATURES, with_checksum=True)


def gather(packs: Sequence[str], digests: Sequence[str]) -> Iterator[NDArray[Any]]:
    """Yield the features of these images, in blocks."""
    arrays = {file: read_features(file) for file in packs}
    places: dict[str, tuple[str, int]] = {}
    for file in reversed(packs):
        if len(listed := pack_digests(file)) != len(arrays[file]):
            raise damaged(file, "it does not match the list of its images")
        places |= {digest: (file, row) for row, digest in enumerate(listed)}
    for start in range(0, len(digests), _BLOCK):
        wanted = [places[digest] for digest in digests[start : start + _BLOCK]]
        block = np.stack([arrays[file][row] for file, row in wanted])
        if (blank := np.isnan(block.reshape(len(block), -1)[:, 0])).any():
            raise damaged(wanted[blank.argmax()][0], "it lacks an image that was not at hand")
        yield block
