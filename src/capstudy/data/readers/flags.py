"""VizWiz's flags, which mark spam and the stock text for a poor image. Its scorer drops both."""

from typing import Any

from capstudy.data.readers.table import Table, cell_text

FLAGS = ("is_rejected", "is_precanned")


def unflagged(table: Table, captions: str) -> tuple[Table, dict[int, int]]:
    """The table with its flagged captions emptied, and how many each row lost.

    A flag may stand beside a caption, beside a list of them as a list, or in a caption's record.
    """
    flags = [table.cells(name) for name in FLAGS if table.find(name)]
    start = table.locate(captions)
    assert start is not None
    cells, lost = list(table.columns[start[0]]), dict[int, int]()
    first = next(filter(None, cells), None)
    if not flags and not (isinstance(first, list) and _flags_of(first[0])):
        return table, lost
    for row, cell in enumerate(cells):
        items = cell if isinstance(cell, list) else [cell]
        beside = [column[row] for column in flags]
        kept = [
            item
            for at, item in enumerate(items)
            if not any(_is_set(flag, at) for flag in [*beside, *_flags_of(item)])
        ]
        if len(kept) < len(items):
            cells[row], lost[row] = kept, len(items) - len(kept)
    return table.with_column(table.header[start[0]], cells), lost


def _flags_of(item: Any) -> list[Any]:
    return [item[name] for name in FLAGS if name in item] if isinstance(item, dict) else []


def _is_set(flag: Any, position: int) -> bool:
    if isinstance(flag, list):
        flag = flag[position] if position < len(flag) else None
    return cell_text(flag).lower() in ("true", "1", "1.0", "yes")
