"""What a table's columns hold, going by their cells and not by their headers."""

import re
from collections.abc import Iterable
from typing import Any

from capstudy.data.ids import is_image
from capstudy.data.readers.paths import leaves
from capstudy.data.readers.table import Table, cell_text

# Three words, or a run of characters in a script that may be written without spaces.
_SENTENCE = re.compile(r"(?:[^\W\d_]\S{0,40}\s+(?:\S{1,9}\s+)?){2}[^\W\d_]|[\u0e00-\ud7af]{5}")
_ERROR = re.compile(r"(?i)(\b|_)(err(or)?s?|exception|traceback)(\b|_)")


def is_sentence(value: Any) -> bool:
    return isinstance(value, str) and bool(_SENTENCE.search(value, 0, 500)) and not is_image(value)


def texts_of(table: Table, path: str) -> list[str]:
    """Return the first text that each row has at a path, or "" if it has none."""
    return [cell_text(next(iter(leaves(cell)), None)) for cell in table.cells(path)]


def filled_texts(table: Table, path: str) -> list[str]:
    """Return a sample of the texts at a path, from the rows that have one."""
    return list(filter(None, texts_of(table.sample, path)))


def sentence_paths(table: Table, by_position: bool = False) -> list[str]:
    """Return the paths at which most filled cells hold sentences, except for messages of errors."""
    paths = (path for path in table.leaf_paths(by_position) if not _ERROR.search(path))
    return [path for path in paths if _mostly(map(is_sentence, filled_texts(table, path)))]


def seems_asked(table: Table, path: str) -> bool:
    """Whether a column holds questions, or says a few things over and over, as prompts do."""
    texts = filled_texts(table, path)
    return 0 < 2 * len(set(texts)) <= len(texts) or _mostly(text.endswith("?") for text in texts)


def label_of(cell: Any) -> str | None:
    """Return a cell as an id, a file's name or a split, or None if it holds more than one thing."""
    while isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    if isinstance(cell, dict) and "path" in cell:  # an image of a Hugging Face data set
        cell = cell["path"]
    return None if isinstance(cell, dict | list | bytes | bool) else cell_text(cell)


def label_paths(table: Table) -> list[str]:
    """Return the paths at which every row holds a single number or name."""
    paths = dict.fromkeys([*table.leaf_paths(), *table.leaf_paths(by_position=True)])
    labels = {path: list(map(label_of, table.sample.cells(path))) for path in paths}
    return [
        path
        for path, values in labels.items()
        if all(values) and not _mostly(map(is_sentence, values))
    ]


def file_name_paths(table: Table) -> list[str]:
    """Return the paths at which every row holds the name of an image's file."""
    return [path for path in label_paths(table) if all(map(is_image, texts_of(table.sample, path)))]


def _mostly(signs: Iterable[bool]) -> bool:
    found = list(signs)
    return 2 * sum(found) > len(found)
