"""Memoisation on disk, for the work on references that every run of the scorer would repeat."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from capstudy import __version__
from capstudy.store.atomic import write_text
from capstudy.store.cache import cache_folder
from capstudy.store.damage import read_cache
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.records import read_record

Value = TypeVar("Value")
MOST_FILES = 8


def memo_file(kind: Format, module: str, *inputs: object) -> Path:
    """Return the file in which the result for these inputs is cached.

    The name changes with any edit to a Python file beside or below the file `module`.
    """
    code = [source.stat().st_mtime_ns for source in sorted(Path(module).parent.rglob("*.py"))]
    return cache_folder() / kind.name / f"{fingerprint(__version__, code, *inputs)}.json"


def keep(file: Path, record: Mapping[str, Any], kind: Format) -> None:
    """Write the record if there is room, and remove all but the newest files of its kind."""
    with suppress(OSError):
        write_text(file, json.dumps({**kind.stamp, **record}))
        newest_first = sorted(
            file.parent.glob("*.json"), key=lambda cached: -cached.stat().st_mtime
        )
        for old in newest_first[MOST_FILES:]:
            old.unlink()


def memoised(
    compute: Callable[[Sequence[str]], list[Value]], texts: Sequence[str], kind: Format, fewest: int
) -> list[Value]:
    """Return `compute(texts)`, which must give JSON values.

    The result is cached on disk if there are at least `fewest` texts.
    """
    if len(texts) < fewest:
        return compute(texts)
    file = memo_file(kind, compute.__code__.co_filename, texts)
    if record := read_cache(file, lambda file: read_record(file, kind)):
        return list(record["values"])
    values = compute(texts)
    keep(file, {"values": values}, kind)
    return values
