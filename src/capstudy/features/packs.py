"""Frozen features, kept by each image's content and the backbone, and shared by all studies.

They lie in a few large packs. A pack is named for the list of the digests of its images, which is
stored once for all backbones. Its features have a row for each of them, in that order.
"""

import math
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.features.readable import CHECKED_IMAGES, readable
from capstudy.features.stored import FEATURES, read_features
from capstudy.store.arrays import write_array
from capstudy.store.damage import damaged, read_cache
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.paths import BackbonePaths, SharedPaths, pack_list
from capstudy.store.records import read_record, write_record
from capstudy.store.tables import read_table

# digests: those of the pack's images.
PACK_LIST = Format("pack-list", 1)

_IMAGES_A_SHARD, _MOST_SHARDS, _BLOCK = 1024, 16, 256
# The lists that this process has planned, by their packs' names. `status` does not store them.
_PLANNED: dict[str, list[str]] = {}


def shard_count(images: int, most: int = _MOST_SHARDS) -> int:
    """A function of the data alone, so that no setting can change it and redo the work.

    A shard's name does not say how many there are, so a change here needs new revisions.
    """
    return min(math.ceil(images / _IMAGES_A_SHARD), most)


def pack_name(file: str) -> str:
    return Path(file).name.partition(".")[0].removeprefix("pack-")


def pack_digests(file: str) -> list[str]:
    """The digest of the image of each row. There are none if the pack's list is lost."""
    if (name := pack_name(file)).startswith("shard-"):
        return _shard_digests(file, int(name.removeprefix("shard-")))
    return _PLANNED.get(name) or _stored_list(name)


def _stored_list(name: str) -> list[str]:
    return read_cache(pack_list(name), lambda path: read_record(path, PACK_LIST)["digests"]) or []


def _shard_digests(file: str, number: int) -> list[str]:
    """Release 0.1.0 cut a data set's readable images into equal shards, which serve as packs."""
    table = Path(SharedPaths(Path(file).parents[2].name).checked_images())
    if (checked := read_cache(table, lambda path: read_table(path, CHECKED_IMAGES))) is None:
        return []
    shards = np.array_split(readable(checked)["digest"].to_numpy(), shard_count(len(checked)))
    return shards[number].tolist() if number < len(shards) else []


def choose_packs(
    digests: Sequence[str], backbone: str, grid: int, planned: Sequence[str]
) -> list[str]:
    """The stored or `planned` packs that hold some of these images, and new ones for the rest.

    With a grid of 0 these are packs of vectors, which a pass with any grid gives.
    """
    paths, part = BackbonePaths(backbone), "regions" if grid else "vectors"
    pattern, shards = paths.pack(grid or "*", "*", part), SharedPaths("*").shard
    stored = [*Path().glob(pattern), *Path().glob(shards(backbone, grid or "*", "*", part))]
    coming = (file if grid else file.replace(".regions.", ".vectors.") for file in planned)
    missing, chosen = dict.fromkeys(digests), []
    for file in [*sorted(map(str, stored)), *filter(lambda own: fnmatch(own, pattern), coming)]:
        if missing and (held := missing.keys() & pack_digests(file)):
            missing = {digest: None for digest in missing if digest not in held}
            chosen.append(file)
    for rows in np.array_split(list(missing), shard_count(len(missing))) if missing else ():
        name = fingerprint(listed := rows.tolist())
        _PLANNED[name] = listed
        if not _stored_list(name):
            write_record(pack_list(name), {"digests": listed}, PACK_LIST)
        chosen.append(paths.pack(grid, name, part))
    return chosen


def write_pack(file: str, features: NDArray[Any], at_hand: NDArray[np.bool_]) -> None:
    """`features` are of the images `at_hand`. The rows of the others are not a number."""
    rows = np.full((len(at_hand), *features.shape[1:]), np.nan, features.dtype)
    rows[at_hand] = features
    write_array(file, rows, FEATURES)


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
