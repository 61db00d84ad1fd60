"""n-best lists on disk. They are written and read a few images at a time, so memory stays level."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from capstudy.errors import InputError
from capstudy.store.atomic import StrPath
from capstudy.store.progress import progress
from capstudy.store.tables import open_table, read_parts, table_metadata, write_parts
from capstudy.systems.reranked.stored import LISTS, RERANKING_FEATURE


def write_lists(path: StrPath, parts: Iterable[pd.DataFrame]) -> None:
    write_parts(path, parts, LISTS)


def write_feature(
    path: StrPath,
    lists: StrPath,
    name: str,
    score: Callable[[list[str], NDArray[np.intp]], NDArray[Any]],
) -> None:
    """Write a rescorer's feature for a shard. `score` is given captions and their images' rows."""
    parts = progress(read_parts(lists, LISTS), table_metadata(lists, LISTS).num_row_groups, "Parts")
    scores = (score(part["caption"].tolist(), part["image"].to_numpy()) for part in parts)
    write_parts(path, (pd.DataFrame({name: column}) for column in scores), RERANKING_FEATURE)


def read_lists(
    shards: Sequence[StrPath], features: dict[str, Sequence[StrPath]]
) -> Iterator[pd.DataFrame]:
    """Yield the lists in parts that each hold whole images, with the rescorers' columns added.

    `features` gives each rescorer's file for each shard.
    """
    for number, shard in enumerate(shards):
        rows = table_metadata(shard, LISTS).num_rows
        added = {name: _read_feature(files[number], name, rows) for name, files in features.items()}
        start = 0
        for part in read_parts(shard, LISTS) if rows else ():
            end = start + len(part)
            yield part.assign(
                **{f"score:{name}": column[start:end] for name, column in added.items()}
            )
            start = end


def count_candidates(shards: Sequence[StrPath]) -> int:
    return sum(table_metadata(shard, LISTS).num_rows for shard in shards)


def image_starts(part: pd.DataFrame) -> NDArray[np.intp]:
    """Where each image's list starts, and where the last one ends."""
    return np.flatnonzero(np.diff(part["image"], prepend=-1, append=-1))


def _read_feature(path: StrPath, name: str, rows: int) -> NDArray[np.float32]:
    """Read and check a rescorer's column.

    The file needs no format stamp, because a user's rule may have written it.
    """
    with open_table(path, None) as file:
        table = file.read(columns=[name])
    try:
        column = table[name].cast(pa.float32(), safe=False).to_numpy()
    except (pa.ArrowException, KeyError):
        raise InputError(
            f"{path} must be Parquet, with a column of numbers named '{name}'."
        ) from None
    if len(column) != rows:
        raise InputError(
            f"{path} has {len(column):,} rows, but its lists have {rows:,}. Write one for each."
        )
    if not np.isfinite(column).all():
        row = int(np.argmin(np.isfinite(column))) + 1
        raise InputError(f"{path}, row {row}: {column[row - 1]} is not a finite score.")
    return column
