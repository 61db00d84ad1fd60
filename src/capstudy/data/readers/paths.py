"""Dotted paths into the lists and records that a cell holds, such as `answers.0.text`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from capstudy.data.readers.printed import parsed

# The steps that divide a text, and the one that says that it is not to be divided.
SEPARATORS = {"lines": "\n", "bars": "|", "tabs": "\t", "semicolons": ";"}
WHOLE = "whole"
_POSITION = re.compile(r"-?[0-9]{1,9}")
_CONDITION = re.compile(r"(\w+)(!?)=(\w+)")
_MOST_POSITIONS = 8


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """Return the key by which headers are compared: ` Image ID` and `imageId` equal `image_id`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def as_step(name: object) -> str:
    """Spell a header or a key so that it can stand in a path, and in a command's option."""
    return re.sub(r"[.,=`]", "_", str(name))


def follow(cell: Any, step: str) -> Any:
    """Take one step into a cell, and return None if it leads nowhere.

    A step into a list is a position (from 0, or back from -1), a condition such as `role=assistant`
    that keeps some of the items, or a key to look up in each item.
    """
    cell = parsed(cell)
    if isinstance(cell, dict):
        alike = (value for key, value in cell.items() if header_key(str(key)) == header_key(step))
        return cell[step] if step in cell else next(alike, None)
    if isinstance(cell, str):
        if step in SEPARATORS:
            return [part for part in cell.split(SEPARATORS[step]) if part.strip()]
        return cell if step == WHOLE else None
    if not isinstance(cell, list):
        return None
    if _POSITION.fullmatch(step):
        return cell[int(step)] if -len(cell) <= int(step) < len(cell) else None
    if condition := _CONDITION.fullmatch(step):
        key, negated, wanted = condition.groups()
        equal = [(item, str(follow(item, key)).lower() == wanted.lower()) for item in leaves(cell)]
        return [item for item, is_equal in equal if is_equal != bool(negated)]
    return [value for item in cell if (value := follow(item, step)) is not None]


def leaf_paths(cell: Any, path: str, by_position: bool) -> Iterator[str]:
    """Yield the path of each leaf of a cell that lies at `path`.

    A path passes through a list to all its items at once, or with `by_position` to each in turn.
    """
    cell = parsed(cell)
    if isinstance(cell, dict):
        for key, value in cell.items():
            yield from leaf_paths(value, f"{path}.{as_step(key)}", by_position)
    elif isinstance(cell, list):
        for at, item in enumerate(cell[:_MOST_POSITIONS]):
            step = f".{at}" if by_position and len(cell) > 1 else ""
            yield from leaf_paths(item, path + step, by_position)
    elif cell is not None:
        yield path


def leaves(cell: Any) -> list[Any]:
    """Return the values in a cell, out of any lists that hold them."""
    cell = parsed(cell)
    if isinstance(cell, list):
        return [leaf for item in cell for leaf in leaves(item)]
    return [] if cell is None else [cell]
