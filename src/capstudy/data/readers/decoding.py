"""From the bytes of a user's file to text."""

import json
import logging
import re
import unicodedata
from pathlib import Path

from capstudy.data import limits
from capstudy.errors import InputError

log = logging.getLogger(__name__)

_COLOUR_CODES = re.compile("\x1b\\[[0-9;]*m")
# The COCO toolkit ends a word at controls, zero-width spaces and byte-order marks.
_SEPARATORS = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def read_bytes(path: Path, first: int | None = None) -> bytes:
    """Read a file or a pipe within the size limit. With `first`, read only that many bytes."""
    try:
        limits.check_limit(path, first or path.stat().st_size, limits.FILE_BYTES, "bytes")
        with path.open("rb") as file:
            data = file.read(first or limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    limits.check_limit(path, len(data), limits.FILE_BYTES, "bytes")
    return data


def decode(data: bytes, path: Path) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, with every line ending in LF."""
    encoding = json.detect_encoding(data)
    declared = encoding != "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        if b"\0" in data and not declared:
            raise _not_text(path) from error
        # Windows-1252 would garble a file that is UTF-8 in other places, or in another script.
        if declared or not data.decode("utf-8", "ignore").isascii() or _is_another_script(data):
            raise InputError(
                f"{path}, line {line}: the encoding is mixed or unknown; save the file as UTF-8"
            ) from error
        log.warning("%s, line %d: not UTF-8, so the file is read as Windows-1252", path, line)
        text = data.decode("cp1252", "replace")
    if "\0" in text:
        raise _not_text(path)
    text = _COLOUR_CODES.sub("", text.lstrip("\ufeff").removesuffix("\x1a"))
    return _unfenced(_unify_line_ends(text))


def split_lines(text: str, path: Path) -> list[str]:
    """Split text into lines at LF alone.

    `str.splitlines` would also break a caption at U+2028 and U+0085.
    """
    limits.check_limit(path, text.count("\n"), limits.ROWS, "lines")
    lines = text.split("\n")
    limits.check_limit(path, max(map(len, lines)), limits.LINE_CHARACTERS, "characters a line")
    return lines


def clean_text(text: str) -> str:
    """Return the text on one line, with single spaces for line breaks, tabs and controls."""
    if not (text.isascii() and text.isprintable()):
        text = _SEPARATORS.sub(" ", _COLOUR_CODES.sub("", storable(text)))
        return " ".join(unicodedata.normalize("NFC", text).split())
    return " ".join(text.split()) if "  " in text else text.strip()


def storable(text: str) -> str:
    """Replace the halves of surrogate pairs that JSON and file names allow but UTF-8 does not."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def _is_another_script(data: bytes) -> bool:
    """Whether bytes that are not UTF-8 look like text in a script other than Latin.

    Western words have an accent here and there. Other scripts have whole words beyond ASCII.
    """
    runs = list(map(len, re.findall(rb"[\x80-\xff]+", data)))
    return 2 * sum(run for run in runs if run > 3) > sum(runs)


def _unify_line_ends(text: str) -> str:
    if "\r" not in text:
        return text
    text = text.replace("\r\n", "\n")
    # A lone CR ends a line in old Mac files. In a file whose lines end in LF, a lone CR is part of
    # a caption.
    return text.replace("\r", "\n" if text.count("\r") > text.count("\n") <= 1 else " ")


def _unfenced(text: str) -> str:
    """Drop the Markdown fence round pasted text, keeping the numbers of the lines."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") : text.rindex("```")]
    return text


def _not_text(path: Path) -> InputError:
    return InputError(f"{path} is not text; give JSON, JSON Lines, CSV, TSV, Parquet or xlsx")
