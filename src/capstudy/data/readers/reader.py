"""The base class of every reader of captions, and the file that a reader is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from capstudy.data.readers.columns import is_caption_header
from capstudy.data.readers.decoding import decode, read_bytes, split_lines
from capstudy.data.readers.json_text import is_json, parse_json
from capstudy.data.readers.table import Table, UnrecognisedError
from capstudy.data.settings import ColumnSettings

_REFUSED = {
    b"\xd0\xcf\x11\xe0": "is an xls or a protected workbook; save it as plain xlsx or CSV",
    b"\x1f\x8b": "is compressed; unpack it with gunzip",
}


@dataclass(frozen=True)
class InputFile:
    """A file or a pipe. It is read, decoded and parsed at most once, however many readers look."""

    path: Path
    columns: ColumnSettings = field(default_factory=ColumnSettings)

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        for magic, reason in _REFUSED.items():
            if self.data.startswith(magic):
                raise UnrecognisedError(f"{self.path} {reason}")
        text = decode(self.data, self.path)
        if not text or text.isspace():
            raise UnrecognisedError(f"{self.path} is empty; check that it was written in full")
        return text

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text, self.path)

    @cached_property
    def json(self) -> Any:
        """The parsed document, a list for JSON Lines, or None if the text is not JSON."""
        return parse_json(self.text, self.path) if is_json(self.text) else None

    def is_header(self, cells: Sequence[str]) -> bool:
        return is_caption_header(cells, self.columns)


class Reader:
    """Reads one layout of caption file. A subclass is created with no arguments."""

    def recognises(self, file: InputFile) -> bool:
        """Whether the file has this layout, judged by its structure. By default any file has."""
        return True

    def read(self, file: InputFile) -> Iterable[Mapping[str, Any]] | Table:
        """Dictionaries with `image_id` and `caption`, and optionally `file`, `split` and `group`.

        A caption may be a list of captions. The built-in readers return a whole table instead.
        """
        raise NotImplementedError("a reader must define read(file)")
