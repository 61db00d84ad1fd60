"""Tables in xlsx workbooks. pandas is imported only when it is needed."""

import warnings
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.data.readers.decoding import UnrecognisedError
from capstudy.data.readers.table import (
    HEADER_SEARCH_ROWS,
    HeaderTest,
    Table,
    cell_text,
    header_position,
    table_of_rows,
)
from capstudy.errors import InputError, first_few

MAGIC = b"PK\x03\x04"


def parse_workbook(data: bytes, path: Path, is_header: HeaderTest | None) -> Table | None:
    """Return the table of the one visible sheet that has the header.

    Without `is_header`, return the table of the first visible sheet that has any.
    """
    tables = {}
    for title, rows in _sheets(data, path).items():
        top = [list(map(cell_text, cells)) for cells in rows[:HEADER_SEARCH_ROWS]]
        if (at := header_position(top, is_header)) is not None:
            tables[title] = table_of_rows(path, top[at], enumerate(rows[at + 1 :], at + 2), "row")
    if is_header and len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {first_few(tables)} each hold such a table; keep only one"
        )
    return next(iter(tables.values()), None)


def _sheets(data: bytes, path: Path) -> dict[str, list[list[Any]]]:
    import pandas as pd

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise UnrecognisedError(f"{path} is an archive; unpack it, or save it as xlsx")
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_limit(path, unpacked, limits.FILE_BYTES, "bytes once unpacked")
        # openpyxl warns of styles and extensions that it drops, which do not bear on the cells.
        with (
            warnings.catch_warnings(action="ignore"),
            pd.ExcelFile(BytesIO(data), "openpyxl") as book,
        ):
            visible = [sheet for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                _check_extent(sheet, path)
            titles = [sheet.title for sheet in visible]
            frames = pd.read_excel(book, titles, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{path} is not a readable workbook ({error}); save it again") from error
    return {title: frame.to_numpy().tolist() for title, frame in frames.items()}


def _check_extent(sheet: Any, path: Path) -> None:
    """Measure a sheet before pandas fills the gaps between its cells."""
    sheet.reset_dimensions()  # some programs record a wrong extent
    width = 0
    for height, row in enumerate(sheet.values, 1):
        width = max(width, len(row))
        limits.check_limit(path, height, limits.ROWS, "rows")
        limits.check_limit(path, height * width, limits.CELLS, "cells")
