"""From the bytes of a user's file to text."""

import logging
import re
import unicodedata
from math import inf
from pathlib import Path

from capstudy.data import limits
from capstudy.errors import InputError

log = logging.getLogger(__name__)

# In order of preference. Almost any bytes decode as Windows-1252, but those of another script's
# code page then have a higher `chaos` than text does.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_MOST_CHAOS = 0.5
# What becomes of accents and curly quotes in the parts of a file that are UTF-8 after all.
_GARBLED = re.compile("Ã[\xa0-\xbf]|â€")
_COLOUR_CODES = re.compile("\x1b\\[[0-9;]*m")
# The COCO toolkit ends a word at controls, zero-width spaces and byte-order marks.
_SEPARATORS = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class UnrecognisedError(InputError):
    """The file is not of the kind wanted, as opposed to a faulty file of that kind."""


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
    # `capstudy.gpu_check` imports this module on bare machines, which lack the library.
    from charset_normalizer import from_bytes

    # With the library's own threshold and ranking, UTF-8 that holds an arrow or a zero-width space
    # would now and then pass for Windows-1252.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    text = str(match)
    if match is None or "\0" in text:
        raise UnrecognisedError(f"{path} is not text; save it as UTF-8, Parquet or xlsx")
    if match.encoding == "cp1252":
        if match.chaos > _MOST_CHAOS or _GARBLED.search(text):
            raise InputError(f"{path}: the encoding is mixed or unknown; save the file as UTF-8")
        log.warning("%s is not UTF-8, so it is read as Windows-1252", path)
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
