"""A table's cells by a header, or by a dotted path into lists and records: `answers.0.text`."""

import re
from typing import Any

from capstudy.data.readers.printed import parsed
from capstudy.data.readers.table import Table, UnrecognisedError
from capstudy.errors import first_few


class NoColumnError(UnrecognisedError):
    """The file lacks a column that is needed, or that was chosen."""


def locate(table: Table, path: str) -> tuple[int, list[str]]:
    """Return the column at which a path begins, and the remaining steps. A header may hold dots."""
    steps = path.removeprefix(table.prefix).split(".")
    for length in range(len(steps), 0, -1):
        if table.find(name := ".".join(steps[:length])):
            return table.index(name), steps[length:]
    raise _no_column(table, path)


def cells_at(table: Table, path: str) -> list[Any]:
    """Return each row's value at a path.

    A step into a list is a position (from 0, or back from -1), or a key to look up in each item.
    """
    index, steps = locate(table, path)
    cells = [row[index] for row in table.rows]
    for step in steps:
        cells = [_step(cell, step) for cell in cells]
    if steps and all(cell in (None, []) for cell in cells):
        raise _no_column(table, path)
    return cells


def nested_paths(table: Table) -> list[str]:
    """The paths one level below the columns that hold records, going by the first rows."""
    paths = (
        f"{name}.{key}"
        for row in table.rows[:20]
        for name, cell in zip(table.header, map(parsed, row), strict=True)
        for record in (cell[:1] if isinstance(cell, list) else [cell])
        if isinstance(record, dict)
        for key in record
    )
    return list(dict.fromkeys(paths))


def its_columns(table: Table) -> str:
    names = [*filter(None, table.header), *nested_paths(table)]
    return f"its columns are {first_few((repr(name[:60]) for name in names), 12)}"


def _step(cell: Any, step: str) -> Any:
    cell = parsed(cell)
    if not isinstance(cell, list):
        return cell.get(step) if isinstance(cell, dict) else None
    if re.fullmatch(r"-?[0-9]{1,9}", step):
        return cell[int(step)] if -len(cell) <= int(step) < len(cell) else None
    return [value for item in cell if (value := _step(item, step)) is not None]


def _no_column(table: Table, path: str) -> NoColumnError:
    return NoColumnError(f"{table.path} has no column '{path}'; {its_columns(table)}")
