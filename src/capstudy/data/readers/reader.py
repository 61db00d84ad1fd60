"""The base class of every reader of captions, and the file that a reader is given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from capstudy.data.readers.columns import is_caption_header
from capstudy.data.readers.decoding import decode, read_bytes, split_lines
from capstudy.data.readers.delimited import parse_delimited
from capstudy.data.readers.json_records import json_table
from capstudy.data.readers.json_text import is_json, parse_json
from capstudy.data.readers.parquet import parse_parquet
from capstudy.data.readers.roles import REFERENCES, Role
from capstudy.data.readers.table import HeaderTest, Table, UnrecognisedError, header_key
from capstudy.data.readers.workbook import parse_workbook
from capstudy.data.settings import ColumnSettings

_PARQUET, _ZIP = b"PAR1", b"PK\x03\x04"
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "is an xls or a protected workbook; save it as plain xlsx or CSV",
    b"\x1f\x8b": "is compressed; unpack it with gunzip",
}


@dataclass(frozen=True)
class InputFile:
    """A file, a pipe or a folder. It is read and parsed at most once, however many readers look."""

    path: Path
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    role: Role = REFERENCES
    # The sets of headers by which a layout is known.
    signatures: Sequence[Sequence[str]] = ()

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
    def lines(self) -> list[str]:
        return split_lines(self.text, self.path)

    @cached_property
    def json(self) -> Any:
        """The parsed document, a list for JSON Lines, or None if the file is not JSON."""
        if self.head.startswith((_PARQUET, _ZIP)) or not is_json(self.text):
            return None
        return parse_json(self.text, self.path)

    @property
    def is_parquet(self) -> bool:
        return self.head.startswith(_PARQUET)

    @cached_property
    def is_plain_text(self) -> bool:
        """Whether the file is text that is neither JSON nor a table with a header of captions."""
        return self.json is None and not self.head.startswith(_ZIP) and self.table is None

    @cached_property
    def table(self) -> Table | None:
        """The file's rows, or None if its format needs a header and none names captions."""
        return self.table_under(self.is_header)

    def table_under(self, is_header: HeaderTest | None) -> Table | None:
        """The rows below the first header that passes the test, or below any header."""
        if self.is_parquet:
            return parse_parquet(self.path if self.path.is_file() else self.data, self.path)
        if self.head.startswith(_ZIP):
            return parse_workbook(self.data, self.path, is_header)
        if self.json is not None:
            return json_table(self.json, self.path, is_header, self.columns)
        return parse_delimited(self.lines, self.path, is_header, self.columns)

    def without_columns(self) -> "InputFile":
        """Return the same file with no columns chosen.

        The copy keeps the bytes that were read, because a pipe can be read only once.
        """
        other = replace(self, columns=ColumnSettings())
        vars(other).update({name: value for name, value in vars(self).items() if name == "data"})
        return other

    def is_header(self, cells: Sequence[str]) -> bool:
        keys = set(map(header_key, cells))
        signed = (keys.issuperset(map(header_key, signature)) for signature in self.signatures)
        return is_caption_header(cells, self.columns, self.role) or any(signed)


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


class TableReader(Reader):
    """A layout that is known by its headers, in any format that holds a table."""

    signatures: ClassVar[Sequence[Sequence[str]]] = ()

    def recognises(self, file: InputFile) -> bool:
        table = file.table
        return table is not None and any(
            all(map(table.find, signature)) for signature in self.signatures
        )

    def read(self, file: InputFile) -> Table:
        assert file.table is not None
        return self.arrange(file.table, file)

    def arrange(self, table: Table, file: InputFile) -> Table:
        """Return the table, set up to use this layout's columns of images and captions."""
        raise NotImplementedError


class ShardReader(Reader):
    """A layout that holds the images themselves."""

    def images(self, file: InputFile) -> Iterator[tuple[int, str, bytes]]:
        """Yield each image's row in the table, its name if it has one, and its bytes."""
        raise NotImplementedError
