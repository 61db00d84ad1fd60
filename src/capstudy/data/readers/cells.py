"""Takes the images and captions out of a table's cells."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from capstudy.data import limits
from capstudy.data.readers.contents import label_of
from capstudy.data.readers.decoding import clean_text
from capstudy.data.readers.printed import OPENINGS, looks_printed, parsed
from capstudy.data.readers.roles import Role
from capstudy.data.readers.table import Table, cell_text
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

# Prose may open with one quotation in brackets, and then go on.
_QUOTATION = re.compile(r"""[\[{]['"][^'"]*['"][\]}].*\w""")
_TEXT_KEYS = ("raw", "caption", "text", "generated_text")


class UnclearError(InputError):
    """It is unclear which parts of a list or a record are the captions."""


def labels_at(table: Table, path: str) -> list[str]:
    """Return a column of ids, file names, splits or groups as text."""
    values = table.cells(path)
    if set(map(type, values)) <= {int, str}:
        texts = {value: cell_text(value) for value in set(values)}
        return [texts[value] for value in values]
    labels = list(map(label_of, values))
    if None in labels:
        raise InputError(f"{table.place(labels.index(None))}: '{path}' must be a text or a number")
    return [label or "" for label in labels]


@dataclass
class CaptionCells:
    """Gathers each caption with its row. A row with no caption gives one empty caption."""

    table: Table
    role: Role
    # Whether a list holds the words of one caption. None if the user has not said.
    joins_lists: bool | None
    rows: list[int] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    _word_lists: dict[int, int] = field(default_factory=dict)
    _unparsed: list[int] = field(default_factory=list)

    def gather(self, paths: Sequence[str]) -> None:
        columns = {path: self.table.cells(path) for path in paths}
        alone, first = len(columns) == 1, columns[paths[0]]
        if alone and set(map(type, first)) == {str} and _are_plain(first):
            # Nearly every large file has a single column of plain text, which can skip the slow
            # loop below.
            self.rows, self.captions = list(range(len(first))), list(map(clean_text, first))
            return
        for row in range(len(first)):
            found = [
                text for at, cells in columns.items() for text in self._texts(cells[row], row, at)
            ]
            # With a column for each caption, a gap only means that the image has fewer.
            found = [text for text in found if text or alone] or [""]
            self.rows += [row] * len(found)
            self.captions += found
        limits.check_limit(self.table.path, len(self.captions), limits.ROWS, "captions")
        self._refuse_doubts(paths[0])

    def _texts(self, cell: Any, row: int, path: str) -> list[str]:
        """Return the captions in a cell: a text, a list, or records like Karpathy's sentences."""
        if isinstance(cell, list):
            return self._list_texts(cell, row, path)
        if isinstance(cell, dict):
            return self._record_texts(cell, row, path)
        text = cell.decode(errors="replace") if isinstance(cell, bytes) else cell_text(cell)
        if looks_printed(text) and len(text) <= limits.LINE_CHARACTERS:
            if (value := parsed(text)) is not text:
                try:
                    return self._texts(value, row, path)
                except (UnclearError, RecursionError):
                    pass
            if text[0] != "(" and not _QUOTATION.match(text):
                self._unparsed.append(row)
        if len(text) > limits.CAPTION_CHARACTERS:
            raise InputError(
                f"{self.table.place(row)}: a caption is past the limit of "
                f"{limits.CAPTION_CHARACTERS:,} characters; shorten it, or look for an open quote"
            )
        return [clean_text(text)]

    def _list_texts(self, items: list[Any], row: int, path: str) -> list[str]:
        nested = any(isinstance(item, list) for item in items)
        if self.joins_lists and not nested:
            return self._texts(" ".join(map(cell_text, items)), row, path)
        if nested and len(items) > 1 and not self.joins_lists and any(map(_are_words, items)):
            raise InputError(
                f"{self.table.place(row)}: a caption is a list; "
                f"join its words, or write {self.role.option('tokens', path)}"
            )
        if self.joins_lists is None and _are_words(items):
            self._word_lists[row] = len(items)
        return [text for item in items for text in self._texts(item, row, path)]

    def _record_texts(self, record: dict[Any, Any], row: int, path: str) -> list[str]:
        keys = [key for key in _TEXT_KEYS if key in record][:1]
        if not keys and isinstance(record.get("tokens"), list):
            return self._texts(" ".join(map(cell_text, record["tokens"])), row, path)
        # A record with one field, such as a language, can be read in only one way.
        key, *others = keys or list(record) or [""]
        if others:
            raise UnclearError(
                f"{self.table.place(row)}: any of the fields {first_few(record)} could hold the "
                "caption"
            )
        return self._texts(record.get(key), row, f"{path}.{key}")

    def _refuse_doubts(self, path: str) -> None:
        half, words = self.table.size / 2, self._word_lists
        if len(words) > half or max(words.values(), default=0) >= 6:
            raise InputError(
                f"{self.table.place(min(words))}: a caption is a list; join its words, or write "
                f"{self.role.option('tokens', path)}. If each word is a caption of its own, "
                f"write {self.role.spelled({'caption': path})}"
            )
        if self._unparsed:
            complaint = (
                f"{self.table.place(self._unparsed[0])}: '{path}' holds a printed list or record "
                f"with no clear captions ({len(self._unparsed):,} of {self.table.size:,} rows)"
            )
            # In results this is only a warning, because a system may really have written such a
            # text. In references it is an error, because a lost reference lowers the system's
            # score.
            if len(self._unparsed) > half or not self.role.is_results:
                raise UnclearError(complaint)
            log.warning("%s, so it is read as text", complaint)


def _are_plain(texts: Sequence[str]) -> bool:
    suspects = (text for text in texts if text.startswith(OPENINGS))
    return max(map(len, texts)) <= limits.CAPTION_CHARACTERS and not any(
        map(looks_printed, suspects)
    )


def _are_words(items: Any) -> bool:
    if not isinstance(items, list) or len(items) < 2:
        return False
    if not all(isinstance(item, str) and " " not in item for item in items):
        return False
    # The scripts from Thai's code points on may write whole sentences without spaces, so their
    # items count as words only if they are short.
    letters = "".join(items)
    return bool(letters) and (max(letters) < "\u0e00" or len(letters) <= 5 * len(items))
