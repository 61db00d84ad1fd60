"""Tables in xlsx workbooks and Parquet files. Their libraries are imported only when needed."""

import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.data.readers.columns import no_caption_columns
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import (
    HEADER_SEARCH_ROWS,
    HeaderTest,
    Table,
    UnrecognisedError,
    cell_text,
    header_position,
    table_of_rows,
)
from capstudy.errors import InputError, first_few


class Workbook(Reader):
    def recognises(self, file: InputFile) -> bool:
        return file.data.startswith(b"PK\x03\x04")

    def read(self, file: InputFile) -> Table:
        if table := parse_workbook(file.data, file.path, file.is_header):
            return table
        raise no_caption_columns(file.path, [], file.columns)


def parse_workbook(data: bytes, path: Path, is_header: HeaderTest | None) -> Table | None:
    """The one visible sheet that has the header. Without `is_header`, it is the first table."""
    import openpyxl

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise UnrecognisedError(f"{path} is an archive; unpack it, or save it as xlsx")
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_limit(path, unpacked, limits.FILE_BYTES, "bytes once unpacked")
        # openpyxl warns of styles and extensions that it drops, which do not bear on the cells.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
            tables = {
                sheet.title: table
                for sheet in book.worksheets
                if sheet.sheet_state == "visible" and (table := _sheet(sheet, path, is_header))
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{path} is not a readable workbook ({error}); save it again") from error
    if is_header and len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {first_few(tables)} each hold such a table; keep only one"
        )
    return next(iter(tables.values()), None)


def _sheet(sheet: Any, path: Path, is_header: HeaderTest | None) -> Table | None:
    sheet.reset_dimensions()  # some programs record a wrong extent
    rows = _numbered_rows(sheet, path)
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    texts = [[cell_text(cell) for cell in cells] for _, cells in top]
    at = header_position(texts, is_header)
    if at is None:
        return None
    return table_of_rows(path, texts[at], chain(top[at + 1 :], rows), "row")


def _numbered_rows(sheet: Any, path: Path) -> Iterator[tuple[int, list[Any]]]:
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells += len(row)
        limits.check_limit(path, number, limits.ROWS, "rows")
        limits.check_limit(path, cells, limits.CELLS, "cells")
        yield number, [_shown(cell) for cell in row]


def _shown(cell: Any) -> Any:
    """A cell's value, with the zeros that a format such as 000 puts before an id."""
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


class Parquet(Reader):
    def recognises(self, file: InputFile) -> bool:
        return file.data.startswith(b"PAR1")

    def read(self, file: InputFile) -> Table:
        import pyarrow as pa
        import pyarrow.parquet as pq

        data, path = file.data, file.path
        try:
            about = pq.read_metadata(BytesIO(data))
            groups = [about.row_group(at) for at in range(about.num_row_groups)]
            unpacked = sum(group.total_byte_size for group in groups)
            values = sum(g.column(at).num_values for g in groups for at in range(g.num_columns))
            limits.check_limit(path, about.num_rows, limits.ROWS, "rows")
            limits.check_limit(path, values, limits.CELLS, "cells")
            limits.check_limit(path, unpacked, limits.FILE_BYTES, "bytes once unpacked")
            # As dictionaries, a long text that is repeated on every row is held only once.
            leaves = [about.schema.column(at).path for at in range(about.num_columns)]
            table = pq.ParquetFile(BytesIO(data), read_dictionary=leaves).read(use_threads=False)
            columns = [
                [value for chunk in column.chunks for value in _values(chunk)]
                for column in table.columns
            ]
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(
                f"{path} is not readable as Parquet; copy or write it again"
            ) from error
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
