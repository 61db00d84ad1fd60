"""Takes the images and captions out of a table's cells."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from capstudy.data import limits
from capstudy.data.readers.columns import find_columns
from capstudy.data.readers.decoding import clean_text
from capstudy.data.readers.table import Table, cell_text
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError

CaptionColumns = dict[str, list[str]]
"""Lists with one entry for each caption: image_id, caption, and any of file, split and group."""


def caption_columns(table: Table, chosen: ColumnSettings) -> CaptionColumns:
    caption_positions, positions = find_columns(table, chosen)
    owners, captions = _captions(table, caption_positions)
    by_row = {name: _labels(table, index) for name, index in positions.items()}
    if "" in by_row["image_id"]:
        raise InputError(
            f"{table.place(by_row['image_id'].index(''))}: nothing under "
            f"'{table.header[positions['image_id']]}'; every row needs its image"
        )
    if len(owners) > len(table.rows):
        by_row = {name: [values[row] for row in owners] for name, values in by_row.items()}
    return {"image_id": by_row.pop("image_id"), "caption": captions, **by_row}


def _captions(table: Table, columns: Sequence[int]) -> tuple[list[int], list[str]]:
    """Each caption's row, and its text. A row with none gives one empty caption."""
    owners: list[int] = []
    captions: list[str] = []
    (first, *others), longest = columns, limits.CAPTION_CHARACTERS
    for row, cells in enumerate(table.rows):
        cell = cells[first]
        if not others and type(cell) is str and len(cell) <= longest and cell[:1] != "[":
            # Nearly every row of a large file is of this kind, and the rest of the loop is slow.
            owners.append(row)
            captions.append(clean_text(cell))
            continue
        found = _captions_in(cell, table, row)
        if others:
            found += [text for index in others for text in _captions_in(cells[index], table, row)]
            # With a column for each caption, a gap only means that the image has fewer.
            found = [text for text in found if text]
        for text in found or [""]:
            owners.append(row)
            captions.append(text)
    limits.check_limit(table.path, len(captions), limits.ROWS, "captions")
    return owners, captions


def _labels(table: Table, index: int) -> list[str]:
    values = [cells[index] for cells in table.rows]
    if set(map(type, values)) <= {int, str}:
        texts = {value: cell_text(value) for value in set(values)}
        return [texts[value] for value in values]
    labels = []
    for row, value in enumerate(values):
        if isinstance(value, dict) and "path" in value:  # an image of a Hugging Face data set
            value = value["path"]
        if isinstance(value, dict | list | bytes | bool):
            raise InputError(
                f"{table.place(row)}: '{table.header[index]}' must be a text or a number"
            )
        labels.append(cell_text(value))
    return labels


def _captions_in(cell: Any, table: Table, row: int) -> list[str]:
    """A cell's captions: a text, a list of them, or Karpathy's sentence objects."""
    if not isinstance(cell, str):
        if isinstance(cell, list):
            if any(isinstance(item, list) for item in cell):
                raise InputError(f"{table.place(row)}: a caption is a list; join its words")
            return [text for item in cell for text in _captions_in(item, table, row)]
        if isinstance(cell, dict):
            return _captions_in(_sentence(cell, table, row), table, row)
        if isinstance(cell, bytes):
            cell = cell.decode(errors="replace")
        cell = cell_text(cell)
    if len(cell) > limits.CAPTION_CHARACTERS:
        raise InputError(
            f"{table.place(row)}: a caption is past the limit of "
            f"{limits.CAPTION_CHARACTERS:,} characters; shorten it, or look for an open quote"
        )
    if cell.startswith(("['", '["')) and (listed := _printed_list(cell)):
        return [clean_text(text) for text in listed]
    return [clean_text(cell)]


def _sentence(sentence: Mapping[str, Any], table: Table, row: int) -> Any:
    for key in ("raw", "caption", "text"):
        if key in sentence:
            return sentence[key]
    if isinstance(sentence.get("tokens"), list):
        return " ".join(map(cell_text, sentence["tokens"]))
    raise InputError(f"{table.place(row)}: a caption is an object with no 'raw' or 'caption' text")


def _printed_list(cell: str) -> list[str] | None:
    """The list that pandas or Hugging Face printed into a CSV cell, if it is one."""
    try:
        value = ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    return value if isinstance(value, list) and all(isinstance(v, str) for v in value) else None
