"""Text tables: CSV, TSV, and those with semicolons or bars. pandas is imported when needed."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path

from capstudy.data import limits
from capstudy.data.readers.headers import is_caption_name
from capstudy.data.readers.table import (
    HEADER_SEARCH_ROWS,
    HeaderTest,
    Table,
    header_position,
    table_of_rows,
)
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError

_DELIMITERS = "\t,;|"
_MOST_COLUMNS, _FEWEST_ALIKE = 16_384, 5
_WORD = re.compile(r"\w")
_ID = re.compile(r"(?=\S*\d)\S+|.+\.\w{3,4}")


def parse_delimited(
    lines: Sequence[str], path: Path, is_header: HeaderTest | None, chosen: ColumnSettings
) -> Table | None:
    """The table in some lines, or None if no header is found.

    A last column of captions may hold the delimiter without quotes.
    """
    if not (found := _find_header(lines, is_header)):
        return None
    start, delimiter = found
    (_, header), *rows = _numbered_rows(lines, start, delimiter, path)
    while header and not header[-1].strip():
        header.pop()
    width = len(header)
    is_open_ended = bool(header) and is_caption_name(header[-1], chosen)
    # Captions differ in how many commas they hold, whereas the rows of a wider table do not.
    filled = {sum(map(bool, map(str.strip, cells[width:]))) for _, cells in rows if any(cells)}
    is_open_ended &= len(filled) > 1 or len(rows) < _FEWEST_ALIKE
    for number, cells in rows:
        if any(map(str.strip, cells[width:])):
            line = lines[number - 1]
            rest = line.split(delimiter, width - 1)[-1].strip()
            if not is_open_ended or rest.startswith('"') or '"' in line.removesuffix(rest):
                raise InputError(
                    f"{path}, line {number}: more cells than the {width} headers; "
                    f"put text that holds {delimiter!r} in double quotes"
                )
            cells[width - 1] = rest
        del cells[width:]
    return table_of_rows(path, header, rows, "line")


def split_line(line: str, delimiter: str) -> list[str]:
    """One line's cells. Quotes that do not enclose a whole cell are part of the text."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True), [])
    except csv.Error:
        return line.split(delimiter)


def _find_header(lines: Sequence[str], is_header: HeaderTest | None) -> tuple[int, str] | None:
    """The header's position and delimiter. The delimiter that fits most cells wins."""
    candidates = []
    for delimiter in _DELIMITERS:
        top = [split_line(line, delimiter) for line in lines[:HEADER_SEARCH_ROWS]]
        if top and lines[0].lower().startswith("sep="):
            top[0] = []
        if (at := header_position(top, is_header)) is not None:
            fitting = sum(len(cells) for cells in top[at:] if 1 < len(cells) <= len(top[at]))
            candidates.append(((fitting, -at), (at, delimiter)))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _numbered_rows(
    lines: Sequence[str], start: int, delimiter: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row from `lines[start]` on, with the number of its first line."""
    import pandas as pd

    mark, text = re.escape(delimiter), "\n".join(lines[start:])
    opening = rf"(?:^|(?<={mark})) *"
    quoted = re.compile(rf'{opening}(?:("(?:[^"]|"")*+") *(?={mark}|$)|("[^{mark}\n]*))', re.M)

    def requoted(cell: re.Match[str]) -> str:
        """Keep the quotation marks of a caption that only begins with a quotation."""
        if cell[1]:
            return cell[1]
        # Files with tabs or bars are often written with no quoting at all.
        if delimiter in ",;" and cell[2].count('"') % 2:
            number = start + 1 + text.count("\n", 0, cell.start())
            raise InputError(
                f"{path}, line {number}: a quotation mark is not closed; "
                'close it, and write "" for one inside a quoted cell'
            )
        return '"' + cell[2].replace('"', '""') + '"'

    outline = quoted.sub("", text).split("\n")
    width = 1 + max(line.count(delimiter) for line in outline)
    limits.check_limit(path, width, _MOST_COLUMNS, "columns")
    limits.check_limit(path, width * len(outline), limits.CELLS, "cells")
    frame = pd.read_csv(
        StringIO(quoted.sub(requoted, text)),
        sep=delimiter,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
    )
    for cells in frame.to_numpy().tolist():
        length = 1 + "".join(cells).count("\n")
        if length > 1:
            spanned = lines[start : start + length]
            _refuse_swallowed_rows(f"{path}, line {start + 1}", spanned, delimiter)
        yield start + 1, cells
        start += length


def _refuse_swallowed_rows(place: str, lines: Sequence[str], delimiter: str) -> None:
    """Refuse a quoted cell that spans lines if most of those lines look like rows of the table."""
    first, *rest = (line.split(delimiter) for line in lines if line.strip())

    def is_row(cells: Sequence[str]) -> bool:
        # Prose seldom has tabs, so the right number of tabs shows a row. Prose does have commas, so
        # otherwise a line is a row only if it has an id where the first line has an id.
        if delimiter == "\t" and len(cells) == len(first) and all(map(_WORD.search, cells)):
            return True
        pairs = zip(first, cells, strict=False)
        return any(_ID.fullmatch(one.strip()) and _ID.fullmatch(two.strip()) for one, two in pairs)

    if 2 * sum(len(cells) >= len(first) > 1 and is_row(cells) for cells in rest) > len(rest):
        raise InputError(
            f"{place}: a quotation mark opens a cell that runs on through what look like other "
            f"rows ({len(rest)}); close or remove the mark, or give the captions as JSON"
        )
