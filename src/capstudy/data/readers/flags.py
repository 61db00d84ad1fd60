"""VizWiz's flags, which mark spam and the stock text for a poor image. Its scorer drops both."""

from dataclasses import replace
from typing import Any

from capstudy.data.readers.fields import cells_at, locate
from capstudy.data.readers.table import Table, cell_text

FLAGS = ("is_rejected", "is_precanned")


def unflagged(table: Table, captions: str) -> tuple[Table, dict[int, int]]:
    """The table with its flagged captions emptied, and how many each row lost.

    A flag may stand beside a caption, beside a list of them as a list, or in a caption's record.
    """
    flags = [cells_at(table, name) for name in FLAGS if table.find(name)]
    index = locate(table, captions)[0]
    first = next((row[index] for row in table.rows if row[index]), None)
    if not flags and not (isinstance(first, list) and _flags_of(first[0])):
        return table, {}
    rows, lost = list(table.rows), {}
    for number, row in enumerate(rows):
        items = row[index] if isinstance(row[index], list) else [row[index]]
        beside = [column[number] for column in flags]
        kept = [
            item
            for at, item in enumerate(items)
            if not any(_is_set(flag, at) for flag in [*beside, *_flags_of(item)])
        ]
        if len(kept) < len(items):
            rows[number], lost[number] = (
                [*row[:index], kept, *row[index + 1 :]],
                len(items) - len(kept),
            )
    return replace(table, rows=rows), lost


def _flags_of(item: Any) -> list[Any]:
    return [item[name] for name in FLAGS if name in item] if isinstance(item, dict) else []


def _is_set(flag: Any, position: int) -> bool:
    if isinstance(flag, list):
        flag = flag[position] if position < len(flag) else None
    return cell_text(flag).lower() in ("true", "1", "1.0", "yes")
