"""A user's table, whatever kind of file it came from. Its columns are the paths to its leaves."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.data.readers.decoding import UnrecognisedError, storable
from capstudy.data.readers.paths import as_step, follow, header_key, leaf_paths, leaves
from capstudy.errors import InputError, first_few

HeaderTest = Callable[[Sequence[str]], bool]
HEADER_SEARCH_ROWS = 50
_SAMPLE_ROWS = 60
_MOST_LEAVES = 200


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
    """A column of cells under each header. A cell may hold lists and records."""

    path: Path
    header: Sequence[str]
    columns: Sequence[Sequence[Any]]
    # Each row's place in the file, counted in `unit`s.
    numbers: Sequence[int]
    unit: str = "line"
    # The name of the reader, unless the columns are those of a known layout.
    kind: str = "table"
    # The `image_id` and `caption` that follow from the file's form, such as a mapping's keys.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # The path from the top of a JSON document to the rows. A column's path may begin with it.
    prefix: str = ""

    @property
    def size(self) -> int:
        return len(self.numbers)

    def with_column(self, name: str, cells: Iterable[Any]) -> "Table":
        """Return the table with one more column, which replaces any that has the same name."""
        kept = [at for at in range(len(self.header)) if at not in self.find(name)]
        header, columns = [self.header[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, header=[*header, name], columns=[*columns, list(cells)])

    def take(self, rows: Sequence[int]) -> "Table":
        numbers, *columns = ([cells[at] for at in rows] for cells in [self.numbers, *self.columns])
        return replace(self, columns=columns, numbers=numbers)

    @cached_property
    def sample(self) -> "Table":
        """Some rows from all through the table, by which its columns are judged."""
        return self.take(range(0, self.size, max(1, self.size // _SAMPLE_ROWS)))

    def place(self, row: int) -> str:
        """The file and the line or row number, for the start of a message."""
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def find(self, *names: str) -> list[int]:
        """The positions of the columns with any of these headers."""
        keys = {header_key(name) for name in names}
        return [index for index, name in enumerate(self.header) if header_key(name) in keys]

    def locate(self, path: str) -> tuple[int, list[str]] | None:
        """Return the column at which a path begins, and the steps that remain.

        A header may hold dots. The path to a mapping by id stands for its column `value`.
        """
        steps = (f"{path}.".removeprefix(self.prefix)[:-1] or "value").split(".")
        for length in range(len(steps), 0, -1):
            if found := self.find(name := ".".join(steps[:length])):
                if found[1:]:
                    raise InputError(f"{self.path} has {len(found)} columns '{name}'; keep one")
                return found[0], steps[length:]
        return None

    def cells(self, path: str) -> Sequence[Any]:
        if not (start := self.locate(path)):
            raise UnrecognisedError(
                f"{self.path} has no column '{path}'; its columns are {first_few(self.header, 12)}"
            )
        cells = self.columns[start[0]]
        for step in start[1]:
            cells = [follow(cell, step) for cell in cells]
        return cells

    def has(self, path: str) -> bool:
        """Whether a path is a header, or leads to a value in some row."""
        start = self.locate(path)
        return start is not None and (not start[1] or any(map(leaves, self.cells(path))))

    def texts(self, path: str) -> list[str]:
        cells = self.cells(path)
        # COCO has 600,000 numeric ids, which need none of `cell_text`'s care.
        return list(map(str if set(map(type, cells)) == {int} else cell_text, cells))

    def leaf_paths(self, by_position: bool = False) -> list[str]:
        paths = dict.fromkeys(
            path
            for name, cells in zip(self.header, self.sample.columns, strict=True)
            if len(self.find(name)) == 1
            for cell in cells
            for path in leaf_paths(cell, as_step(name), by_position)
        )
        return list(islice(paths, _MOST_LEAVES))


def table_of_records(path: Path, records: Sequence[Any], prefix: str = "") -> Table:
    """A table with a column for each key of some JSON objects."""
    limits.check_limit(path, len(records), limits.ROWS, "rows")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise UnrecognisedError(
                f'{path}, entry {number}: expected an object, such as {{"image_id": 1, ...}}'
            )
    header = list(dict.fromkeys(chain.from_iterable(records)))
    limits.check_limit(path, len(header) * len(records), limits.CELLS, "cells")
    columns = [list(map(dict.get, records, repeat(key))) for key in header]
    return Table(path, header, columns, range(1, len(records) + 1), "entry", prefix=prefix)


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
    """Gather numbered rows, without those that are empty or that repeat the header.

    A column with no header is named by its position, as `column1`.
    """
    kept = {
        number: cells
        for number, cells in rows
        if any(map(cell_text, cells)) and not (header and cells[: len(header)] == header)
    }
    limits.check_limit(
        path, len(kept) * max(map(len, kept.values()), default=0), limits.CELLS, "cells"
    )
    padded = list(zip_longest(header, *kept.values(), fillvalue=""))
    names = [cells[0].strip() or f"column{at}" for at, cells in enumerate(padded, 1)]
    return Table(path, names, [cells[1:] for cells in padded], list(kept), unit)
