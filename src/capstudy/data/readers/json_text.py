"""JSON and JSON Lines, within limits, with errors that name the line."""

import json
import re
from array import array
from itertools import accumulate
from pathlib import Path
from typing import Any

from capstudy.data import limits
from capstudy.errors import InputError

# A title such as "[draft] captions" above a table is not JSON.
_OPENING = re.compile(r'\s*(//.*\s*[\[{]|\{\s*["\'}/]|\[\s*([\[{"\'\]/]|-?\d+\s*[,\]]))')
_SPACE = re.compile(r"\s*")
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def is_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def parse_json(text: str, path: Path, **options: Any) -> Any:
    """The value in the text. Several values, as in JSON Lines, come as a list."""
    _check_structure(text, path)
    decoder = json.JSONDecoder(strict=False, **options)
    values = []
    position = _skip_space(text, 0)
    try:
        while position < len(text):
            value, end = decoder.raw_decode(text, position)
            values.append(value)
            limits.check_limit(path, len(values), limits.ROWS, "rows")
            position = _skip_space(text, end)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}); "
            "correct it, or copy the file again if it was cut short"
        ) from error
    except ValueError as error:
        raise InputError(f"{path} holds a number too long to read; put it in quotes") from error
    return values[0] if len(values) == 1 else values


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _check_structure(text: str, path: Path) -> None:
    """Measure the nesting from the brackets outside strings, before anything is built."""
    limits.check_limit(path, text.count(","), limits.CELLS, "values")
    data = text.encode()
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    outline = data.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = re.sub(b'"[^"]*"?', b"", outline)
    limits.check_limit(path, steps.count(1), limits.JSON_CONTAINERS, "JSON lists and objects")
    limits.check_limit(path, steps.count(255), limits.JSON_CONTAINERS, "JSON lists and objects")
    depth = max(accumulate(array("b", steps)), default=0)
    limits.check_limit(path, depth, limits.JSON_DEPTH, "levels of nesting")
