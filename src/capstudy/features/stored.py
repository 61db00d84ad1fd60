"""Stored features: shards shared between studies, and a study's own copy for each split."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.store.arrays import read_array
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format

# One row an image. In a study, rows follow the split's table of images.
FEATURES = Format("features", 1)
_BLOCK = 256


def read_features(path: StrPath) -> NDArray[Any]:
    return read_array(path, FEATURES)


def gather(shards: Sequence[StrPath], rows: NDArray[np.intp]) -> Iterator[NDArray[Any]]:
    """Yield, in blocks, the given rows of the shards' concatenation."""
    arrays = [read_features(shard) for shard in shards]
    starts = np.cumsum([0, *map(len, arrays)])
    owners = np.searchsorted(starts, rows, side="right") - 1
    for start in range(0, len(rows), _BLOCK):
        block = zip(owners[start : start + _BLOCK], rows[start : start + _BLOCK], strict=True)
        yield np.stack([arrays[owner][row - starts[owner]] for owner, row in block])
