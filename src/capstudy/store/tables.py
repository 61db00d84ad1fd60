"""Tables, as Parquet."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from capstudy.store.atomic import StrPath, atomic
from capstudy.store.damage import reading
from capstudy.store.format import Format


def write_table(path: StrPath, frame: pd.DataFrame, kind: Format) -> None:
    write_parts(path, [frame], kind)


def write_parts(path: StrPath, frames: Iterable[pd.DataFrame], kind: Format) -> None:
    """Store one or more frames as one table, holding one frame in memory at a time."""
    tables = (
        pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata(kind.stamp)
        for frame in frames
    )
    first = next(tables)
    with (
        atomic(path) as temporary,
        pq.ParquetWriter(temporary, first.schema, compression="zstd") as file,
    ):
        for table in chain([first], tables):
            file.write_table(table, row_group_size=max(1, len(table)))


def read_table(path: StrPath, kind: Format, columns: Sequence[str] | None = None) -> pd.DataFrame:
    with open_table(path, kind) as file:
        return file.read(columns=columns, use_threads=False).to_pandas(use_threads=False)


def read_parts(path: StrPath, kind: Format) -> Iterator[pd.DataFrame]:
    """The frames that `write_parts` was given, one at a time."""
    with open_table(path, kind) as file:
        for part in range(file.num_row_groups):
            yield file.read_row_group(part, use_threads=False).to_pandas(use_threads=False)


def table_metadata(path: StrPath, kind: Format) -> pq.FileMetaData:
    """The numbers of rows and of parts (row groups), without reading any."""
    with open_table(path, kind) as file:
        return file.metadata


@contextmanager
def open_table(path: StrPath, kind: Format | None) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file and check its format. Without a `kind`, any Parquet file is accepted."""
    with reading(path), pq.ParquetFile(path) as file:
        if kind:
            stamp = file.schema_arrow.metadata or {}
            kind.check(path, {key.decode(): value.decode() for key, value in stamp.items()})
        yield file
