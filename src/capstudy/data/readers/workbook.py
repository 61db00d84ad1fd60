"""Tables in xlsx workbooks. openpyxl is imported only when it is needed."""

import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from capstudy.data import limits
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


def parse_workbook(data: bytes, path: Path, is_header: HeaderTest | None) -> Table | None:
    """Return the table of the one visible sheet that has the header.

    Without `is_header`, return the table of the first visible sheet that has any.
    """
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
