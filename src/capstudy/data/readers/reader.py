"""The base class of a user's reader of captions, and the file that it is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from capstudy.data.readers import arrow, workbook
from capstudy.data.readers.advice import OtherFile
from capstudy.data.readers.decoding import UnrecognisedError, decode, read_bytes, split_lines
from capstudy.data.readers.json_text import is_json, parse_json
from capstudy.data.readers.roles import REFERENCES, Role
from capstudy.data.settings import ColumnSettings

_REFUSED = {
    b"\xd0\xcf\x11\xe0": "is an xls or a protected workbook; save it as plain xlsx or CSV",
    b"\x1f\x8b": "is compressed; unpack it with gunzip",
}


@dataclass(frozen=True)
class InputFile:
    """A file, a pipe or a folder. Its bytes are read at most once."""

    path: Path
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    role: Role = REFERENCES
    other: OtherFile = field(default_factory=OtherFile)

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def head(self) -> bytes:
        """The first bytes. A shard of images is never read whole."""
        return read_bytes(self.path, 512) if self.path.is_file() else self.data[:512]

    @cached_property
    def text(self) -> str:
        for magic, reason in _REFUSED.items():
            if self.head.startswith(magic):
                raise UnrecognisedError(f"{self.path} {reason}")
        text = decode(self.data, self.path)
        if not text or text.isspace():
            raise UnrecognisedError(f"{self.path} is empty; check that it was written in full")
        return text

    @cached_property
    def lines(self) -> Sequence[str]:
        return split_lines(self.text, self.path)

    @cached_property
    def json(self) -> Any:
        """The parsed document, a list for JSON Lines, or None if the file is not JSON."""
        return parse_json(self.text, self.path) if self.is_text and is_json(self.text) else None

    @property
    def is_text(self) -> bool:
        return not self.head.startswith((*arrow.MAGIC, workbook.MAGIC))

    def again(self, **changes: Any) -> "InputFile":
        """Return the same file with other settings, and with nothing of it parsed.

        The copy keeps the bytes of a pipe, which can be read only once.
        """
        other = replace(self, **changes)
        if not (self.path.is_file() or self.path.is_dir()):
            vars(other)["data"] = self.data
        return other


class Reader:
    """Reads one layout of caption file. A subclass is created with no arguments."""

    def recognises(self, file: InputFile) -> bool:
        """Whether the file has this layout, judged by its structure. By default any file has."""
        return True

    def read(self, file: InputFile) -> Iterable[Mapping[str, Any]]:
        """Dictionaries with `image_id` and `caption`, and optionally `file`, `split` and `group`.

        A caption may be a list of captions.
        """
        raise NotImplementedError("a reader must define read(file)")
