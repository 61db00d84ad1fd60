"""A user's table, whatever kind of file it came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.data.readers.decoding import storable
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

HeaderTest = Callable[[Sequence[str]], bool]
HEADER_SEARCH_ROWS = 50
_NO_COLUMNS = ColumnSettings()


class UnrecognisedError(InputError):
    """The file is not of the kind wanted, as opposed to a faulty file of that kind."""


def header_key(name: str) -> str:
    """Return the key by which headers are compared: ` Image ID` and `imageId` equal `image_id`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def cell_text(value: object) -> str:
    """Return a cell as its owner typed it: 42.0 in a spreadsheet is `42`, and a gap is empty."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", storable(value)).strip()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Table:
    """A header and rows, each as long as the header.

    The cells of text files are text. The cells of other files keep their type.
    """

    path: Path
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    numbers: Sequence[int]
    unit: str = "line"
    # The columns that the file's layout prescribes. A user's choice overrides them.
    defaults: ColumnSettings = _NO_COLUMNS
    # The path from the top of a JSON document to the rows. A column's path may begin with it.
    prefix: str = ""

    def with_defaults(self, **columns: str | None) -> "Table":
        return replace(self, defaults=self.defaults.model_copy(update=columns))

    def with_column(self, name: str, cells: Iterable[Any]) -> "Table":
        rows = [(*row, cell) for row, cell in zip(self.rows, cells, strict=True)]
        return replace(self, header=[*self.header, name], rows=rows)

    def place(self, row: int) -> str:
        """The file and the line or row number, for the start of a message."""
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def find(self, *names: str) -> list[int]:
        """The positions of the columns with any of these names."""
        keys = {header_key(name) for name in names}
        return [index for index, name in enumerate(self.header) if header_key(name) in keys]

    def index(self, name: str) -> int:
        found = self.find(name)
        if len(found) != 1:
            raise InputError(
                f"{self.path} needs one column '{name}' and has {len(found)}; "
                f"its columns are {first_few(self.header, 12)}"
            )
        return found[0]

    def texts(self, column: int | str) -> list[str]:
        index = self.index(column) if isinstance(column, str) else column
        cells = [row[index] for row in self.rows]
        # COCO has 600,000 numeric ids, which need none of `cell_text`'s care.
        return list(map(str if set(map(type, cells)) == {int} else cell_text, cells))


def table_of_records(path: Path, records: Sequence[Any]) -> Table:
    """A table with a column for each key of some JSON objects."""
    limits.check_limit(path, len(records), limits.ROWS, "rows")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise UnrecognisedError(
                f'{path}, entry {number}: expected an object, such as {{"image_id": 1, ...}}'
            )
    header = list(dict.fromkeys(chain.from_iterable(records)))
    limits.check_limit(path, len(header) * len(records), limits.CELLS, "cells")
    columns = [map(dict.get, records, repeat(key)) for key in header]
    rows = list(zip(*columns, strict=True))
    return Table(path, header, rows, range(1, len(rows) + 1), "entry")


def header_position(top: Sequence[Sequence[str]], is_header: HeaderTest | None) -> int | None:
    """Return the position of the header among a file's first rows, below any title.

    Without `is_header`, the header is the first row with at least the usual number of filled cells.
    """
    if is_header:
        return next((at for at, cells in enumerate(top) if is_header(cells)), None)
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in top]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    wanted = usual[0][0] if usual else 1
    return next((at for at, width in enumerate(widths) if width >= wanted), None)


def table_of_rows(
    path: Path, header: Sequence[str], rows: Iterable[tuple[int, list[Any]]], unit: str
) -> Table:
    """Gather numbered rows, without those that are empty or that repeat the header."""
    kept, numbers = [], []
    names, width = list(header), len(header)
    for number, cells in rows:
        if cells[:width] == names or not any(map(cell_text, cells)):
            continue
        kept.append(cells[:width] + [""] * (width - len(cells)))
        numbers.append(number)
        limits.check_limit(path, len(kept) * width, limits.CELLS, "cells")
    return Table(path, [name.strip() for name in names], kept, numbers, unit)
