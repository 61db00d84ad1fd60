"""Text tables: CSV, TSV, and those with semicolons or bars."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from capstudy.data import limits
from capstudy.data.readers.columns import is_caption_name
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
_MOST_COLUMNS = 16_384
_WORD = re.compile(r"\w")
_ID = re.compile(r"(?=\S*\d)\S+|.+\.\w{3,4}")


def _find_header(
    lines: Sequence[str], is_header: HeaderTest | None
) -> tuple[int, str, list[str]] | None:
    """The header's line number, delimiter and cells. The delimiter that fits most cells wins."""
    candidates = []
    for delimiter in _DELIMITERS:
        top = [split_line(line, delimiter) for line in lines[:HEADER_SEARCH_ROWS]]
        if top and lines[0].lower().startswith("sep="):
            top[0] = []
        at = header_position(top, is_header)
        if at is not None:
            fitting = sum(len(cells) for cells in top[at:] if 1 < len(cells) <= len(top[at]))
            candidates.append(((fitting, -at), (at + 1, delimiter, top[at])))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def parse_delimited(
    lines: Sequence[str], path: Path, is_header: HeaderTest | None, chosen: ColumnSettings
) -> Table | None:
    """The table in some lines, or None if no header is found.

    A last column of captions may hold the delimiter without quotes.
    """
    if not (found := _find_header(lines, is_header)):
        return None
    header_line, delimiter, header = found
    limits.check_limit(path, len(header), _MOST_COLUMNS, "columns")
    limits.check_limit(path, sum(line.count(delimiter) for line in lines), limits.CELLS, "cells")
    while header and not header[-1].strip():
        header.pop()
    open_ended = is_caption_name(header[-1], chosen)

    def fitted() -> Iterator[tuple[int, list[str]]]:
        for number, cells in _records(lines, header_line, delimiter, path):
            if len(cells) > len(header) and any(cell.strip() for cell in cells[len(header) :]):
                line = lines[number - 1]
                rest = line.split(delimiter, len(header) - 1)[-1].strip()
                if not open_ended or rest.startswith('"') or '"' in line.removesuffix(rest):
                    raise InputError(
                        f"{path}, line {number}: {len(cells)} cells under {len(header)} headers; "
                        f"put text that holds {delimiter!r} in double quotes"
                    )
                cells[len(header) - 1] = rest
            yield number, cells

    return table_of_rows(path, header, fitted(), "line")


def split_line(line: str, delimiter: str) -> list[str]:
    """One line's cells. Quotes that do not enclose a whole cell are part of the text."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True), [])
    except csv.Error:
        return line.split(delimiter)


def _records(
    lines: Sequence[str], start: int, delimiter: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record from `lines[start]` on, with the number of its first line."""
    while start < len(lines):
        rest = (lines[at] + "\n" for at in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for cells in reader:
                if reader.line_num > done + 1:
                    spanned = lines[start + done : start + reader.line_num]
                    _refuse_swallowed_rows(f"{path}, line {start + done + 1}", spanned, delimiter)
                yield start + done + 1, cells
                done = reader.line_num
            return
        except csv.Error as error:
            start += done + 1
            line = lines[start - 1]
            if len(line) > csv.field_size_limit():
                raise InputError(
                    f"{path}, line {start}: a cell is past the limit of "
                    f"{csv.field_size_limit():,} characters; shorten it"
                ) from error
            # Files with tabs or bars are often written with no quoting at all.
            if delimiter in ",;" and line.count('"') % 2:
                raise InputError(
                    f"{path}, line {start}: a quotation mark is not closed; "
                    'close it, and write "" for one inside a quoted cell'
                ) from error
            yield start, [_unquoted(cell) for cell in line.split(delimiter)]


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


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell
