"""Tables in Parquet and Arrow files, and the images that they hold. pyarrow is imported late."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.data.ids import IMAGE_SUFFIXES
from capstudy.data.readers.contents import label_of
from capstudy.data.readers.headers import IMAGES
from capstudy.data.readers.layouts import present
from capstudy.data.readers.roles import DATA
from capstudy.data.readers.table import Table
from capstudy.errors import InputError, first_few

# Hugging Face's `save_to_disk` writes Arrow's streaming format.
_PARQUET, _ARROW_FILE, _ARROW_STREAM = MAGIC = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
# The column that numbers the rows from 0. In a study, an id from this column is replaced by the
# digest of the row's image.
ROW = "row"
_IMAGE_NAMES = {*IMAGE_SUFFIXES, "bytes", "image", "img", "image_bytes"}


def parse_arrow(source: Path | bytes, path: Path) -> Table:
    """Return the table of a Parquet or an Arrow file, without the bytes of its images."""
    with _opened(source, path) as (stream, is_parquet):
        table, schema = _parquet_text(stream, path) if is_parquet else _arrow_text(stream, path)
        columns = [
            [value for chunk in column.chunks for value in _values(chunk)]
            for column in table.columns
        ]
    found = Table(path, table.column_names, columns, range(1, table.num_rows + 1), "row")
    if not (isinstance(source, Path) and _image_columns(schema)):
        return found
    if not found.find(ROW):
        found = found.with_column(ROW, range(found.size))
    # Hugging Face leaves out the path of an image that was never a file.
    ids = [
        name for name in present(found, (*IMAGES, "key")) if all(map(label_of, found.cells(name)))
    ]
    return replace(found, kind="parquet-images", defaults={"image_id": ids[0] if ids else ROW})


def arrow_images(path: Path, chosen: str | None) -> Iterator[tuple[int, str, bytes]]:
    """Yield each image's row, its name if it has one, and its bytes. `chosen` names the column."""
    import pyarrow.parquet as pq

    with _opened(path, path) as (stream, is_parquet):
        # With a buffer, pyarrow reads a page at a time, however large a row group is.
        opener = partial(pq.ParquetFile, buffer_size=2**20, pre_buffer=False)
        source = opener(stream) if is_parquet else _mapped(stream)
        columns = _image_columns(source.schema_arrow if is_parquet else source.schema)
        column = chosen if chosen in columns else columns[0]
        if len(columns) > 1 and column != chosen:
            raise InputError(
                f"{path}: any of the columns {first_few(columns)} could hold the images; "
                f"choose with {DATA.option('file', *columns)}"
            )
        batches = (
            source.iter_batches(16, columns=[column], use_threads=False)
            if is_parquet
            else source.select([column]).to_batches(16)
        )
        cells = (cell for batch in batches for cell in batch.column(0).to_pylist())
        for row, cell in enumerate(cells):
            image = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
            image = image if isinstance(image, dict) else {"bytes": image}
            if isinstance(image.get("bytes"), bytes):
                yield row, image.get("path") or "", image["bytes"]


@contextmanager
def _opened(source: Path | bytes, path: Path) -> Iterator[tuple[Any, bool]]:
    """Open a file, and say whether it is Parquet."""
    import pyarrow as pa

    try:
        with source.open("rb") if isinstance(source, Path) else pa.BufferReader(source) as stream:
            is_parquet = stream.read(len(_PARQUET)) == _PARQUET
            stream.seek(0)
            yield stream, is_parquet
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{path} is not readable as Parquet or Arrow; copy or write it again"
        ) from error


def _mapped(stream: Any) -> Any:
    """Return an Arrow file's table. Its bytes stay on the disk until they are looked at."""
    import pyarrow as pa

    source = stream if isinstance(stream, pa.BufferReader) else pa.memory_map(stream.name)
    is_file = source.read_at(len(_ARROW_FILE), 0) == _ARROW_FILE
    source.seek(0)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source).read_all()


def _arrow_text(stream: Any, path: Path) -> tuple[Any, Any]:
    import pyarrow as pa

    whole = _mapped(stream)
    limits.check_limit(path, whole.num_rows, limits.ROWS, "rows")
    kept = pa.schema(filter(None, map(_without_images, whole.schema)))
    table = whole.select(kept.names).cast(kept)
    limits.check_limit(path, table.nbytes, limits.FILE_BYTES, "bytes once unpacked")
    return table, whole.schema


def _parquet_text(stream: Any, path: Path) -> tuple[Any, Any]:
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(stream)
    about = parquet.metadata
    leaves = {
        at: leaf.path
        for at, leaf in enumerate(parquet.schema)
        if (leaf.physical_type, leaf.logical_type.type) != ("BYTE_ARRAY", "NONE")
        or leaf.name not in _IMAGE_NAMES
    }
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in leaves]
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check_limit(path, about.num_rows, limits.ROWS, "rows")
    limits.check_limit(path, sum(chunk.num_values for chunk in chunks), limits.CELLS, "cells")
    limits.check_limit(path, unpacked, limits.FILE_BYTES, "bytes once unpacked")
    # Reading the columns as dictionaries holds a long text only once, even if every row repeats it.
    reader = pq.ParquetFile(stream, read_dictionary=list(leaves.values())).reader
    return reader.read_all(column_indices=list(leaves), use_threads=False), parquet.schema_arrow


def _image_columns(schema: Any) -> list[str]:
    kept = {column.name: _without_images(column) for column in schema}
    return [c.name for c in schema if kept[c.name] is None or kept[c.name].type != c.type]


def _without_images(column: Any) -> Any:
    """Return a column's description without Hugging Face's `bytes`, or bytes named like `jpg`."""
    import pyarrow as pa

    if column.type in (pa.binary(), pa.large_binary()) and column.name in _IMAGE_NAMES:
        return None
    if pa.types.is_struct(column.type):
        return column.with_type(pa.struct(filter(None, map(_without_images, column.type))))
    if pa.types.is_list(column.type) and (item := _without_images(column.type.value_field)):
        return column.with_type(pa.list_(item))
    return column


def _values(chunk: Any) -> list[Any]:
    if hasattr(chunk, "value_lengths") and not hasattr(chunk, "keys"):  # a list, but not a map
        items = iter(_values(chunk.flatten()))
        return [list(islice(items, length or 0)) for length in chunk.value_lengths().to_pylist()]
    if not hasattr(chunk, "dictionary"):
        return chunk.to_pylist()
    distinct = chunk.dictionary.to_pylist()
    return [None if at is None else distinct[at] for at in chunk.indices.to_pylist()]
