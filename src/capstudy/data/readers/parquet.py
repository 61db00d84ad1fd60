"""Tables in Parquet files, without the bytes of their images. pyarrow is imported when needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.data.ids import IMAGE_SUFFIXES
from capstudy.data.readers.table import Table
from capstudy.errors import InputError


@contextmanager
def open_parquet(source: Path | bytes, path: Path, **options: Any) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with source.open("rb") if isinstance(source, Path) else BytesIO(source) as stream:
            yield pq.ParquetFile(stream, **options)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is not readable as Parquet; copy or write it again") from error


def image_leaves(parquet: Any) -> list[str]:
    """The columns of encoded images: Hugging Face's `NAME.bytes`, or bytes named like `jpg`."""
    names = {*IMAGE_SUFFIXES, "bytes", "image", "img", "image_bytes"}
    return [
        leaf.path
        for leaf in parquet.schema
        if (leaf.physical_type, leaf.logical_type.type) == ("BYTE_ARRAY", "NONE")
        and leaf.name in names
    ]


def parse_parquet(source: Path | bytes, path: Path) -> Table:
    with open_parquet(source, path) as parquet:
        about, images = parquet.metadata, image_leaves(parquet)
        leaves = {
            at: leaf.path for at, leaf in enumerate(parquet.schema) if leaf.path not in images
        }
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(at) for group in groups for at in leaves]
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check_limit(path, about.num_rows, limits.ROWS, "rows")
    limits.check_limit(path, sum(chunk.num_values for chunk in chunks), limits.CELLS, "cells")
    limits.check_limit(path, unpacked, limits.FILE_BYTES, "bytes once unpacked")
    # Reading the columns as dictionaries holds a long text only once, even if every row repeats it.
    with open_parquet(source, path, read_dictionary=list(leaves.values())) as parquet:
        table = parquet.reader.read_all(column_indices=list(leaves), use_threads=False)
        columns = [
            [value for chunk in column.chunks for value in _values(chunk)]
            for column in table.columns
        ]
    rows = list(zip(*columns, strict=True))
    return Table(path, table.column_names, rows, range(1, len(rows) + 1), "row")


def _values(chunk: Any) -> list[Any]:
    if hasattr(chunk, "value_lengths") and not hasattr(chunk, "keys"):  # a list, but not a map
        items = iter(_values(chunk.flatten()))
        return [list(islice(items, length or 0)) for length in chunk.value_lengths().to_pylist()]
    if not hasattr(chunk, "dictionary"):
        return chunk.to_pylist()
    distinct = chunk.dictionary.to_pylist()
    return [None if at is None else distinct[at] for at in chunk.indices.to_pylist()]
