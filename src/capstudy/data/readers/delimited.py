"""Text tables: CSV, TSV, and those with semicolons or bars."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from capstudy.data import limits
from capstudy.data.readers.columns import PROSE
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import (
    HEADER_SEARCH_ROWS,
    HeaderTest,
    Table,
    header_key,
    header_position,
    table_of_rows,
)
from capstudy.errors import InputError

_DELIMITERS = "\t,;|"
_MOST_COLUMNS = 16_384


class Delimited(Reader):
    """A text table whose header names an image column and a caption column."""

    def recognises(self, file: InputFile) -> bool:
        return _find_header(file.lines, file.is_header) is not None

    def read(self, file: InputFile) -> Table:
        chosen = file.columns.caption
        prose = [header_key(chosen)] if isinstance(chosen, str) else PROSE
        table = parse_delimited(file.lines, file.path, file.is_header, prose)
        assert table is not None
        if list(map(header_key, table.header)) != ["imagename", "commentnumber", "comment"]:
            return table
        # One line of Flickr30k's results.csv lacks the bar between the number and the caption.
        rows = [r if r[2] else [r[0], *r[1].strip().partition(" ")[::2]] for r in table.rows]
        return replace(table, rows=rows)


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
    lines: Sequence[str], path: Path, is_header: HeaderTest | None, prose: Sequence[str] = ()
) -> Table | None:
    """The table in some lines, or None if no header is found.

    A last column whose name is in `prose` may hold the delimiter without quotes.
    """
    if not (found := _find_header(lines, is_header)):
        return None
    header_line, delimiter, header = found
    limits.check_limit(path, len(header), _MOST_COLUMNS, "columns")
    limits.check_limit(path, sum(line.count(delimiter) for line in lines), limits.CELLS, "cells")
    while header and not header[-1].strip():
        header.pop()
    open_ended = header_key(header[-1]) in prose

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
    """Each record from `lines[start]` on, with the number of its first line."""
    while start < len(lines):
        rest = (lines[at] + "\n" for at in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for cells in reader:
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


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell
