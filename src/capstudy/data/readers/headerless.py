"""Caption files with no header: an image and a caption a line, as in Flickr's token files."""

import logging
import re

from capstudy.data.ids import IMAGE_SUFFIXES
from capstudy.data.readers.delimited import split_line
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import HEADER_SEARCH_ROWS, Table, UnrecognisedError
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

_NAME = r'[^\t"]{1,500}?'
_IMAGE = rf"{_NAME}\.(?:{'|'.join(sorted(IMAGE_SUFFIXES))})(?:\.\d+)?"
# Each gives the image, the delimiter and the caption. The first is Flickr's `name.jpg#0`, or
# Flickr8k-CN's `name.jpg#zhc#0`.
_FORMS = [
    re.compile(rf'"?({_NAME})(?:#[a-z]{{2,3}})?#\d+"?(?:([\t,;| ])(.*))?'),
    re.compile(rf'"?({_IMAGE}|\d+)"?(?:([\t,;|])(.*))?', re.IGNORECASE),
]
_BLANK = " \t,;|"
_LETTER = re.compile(r"[^\W\d_]")


class Headerless(Reader):
    def recognises(self, file: InputFile) -> bool:
        return file.columns == ColumnSettings() and _first_line(file) is not None

    def read(self, file: InputFile) -> Table:
        first = _first_line(file)
        assert first is not None
        delimiter = first[2]
        filled = [(n, line.strip()) for n, line in enumerate(file.lines, 1) if line.strip(_BLANK)]
        rows: list[tuple[str, str]] = []
        widths = set()
        broken = [number for number, line in filled if not first.re.fullmatch(line)]
        for number, line in filled:
            match = first.re.fullmatch(line)
            if not match and len(broken) <= len(filled) // 100 and delimiter not in line:
                rows[-1] = (rows[-1][0], f"{rows[-1][1]} {line}")
                continue
            if not match:
                raise InputError(
                    f"{file.path}, line {number}: expected an image and a caption, as on the first "
                    "line; keep each caption on one line"
                )
            caption = match[3] or ""
            # Flickr's captions have quotation marks, but its files have no quoting.
            quoting = delimiter in ",;|" or line.startswith('"')
            cells = split_line(caption, delimiter) if quoting else caption.split("\t")
            if len(rows) < HEADER_SEARCH_ROWS:
                widths.add(len(cells))
            rows.append((match[1], cells[0] if len(cells) == 1 else caption))
        if len(rows) > 1 and len(widths) == 1 and widths != {1}:
            raise UnrecognisedError(
                f"{file.path} has more than two columns and no header row; "
                "add one that names 'image' and 'caption'"
            )
        if broken:
            message = "%s, line %s: no image, so read as the rest of the caption above"
            log.warning(message, file.path, first_few(broken))
        numbers = sorted({number for number, _ in filled} - set(broken))
        return Table(file.path, ["image", "caption"], rows, numbers)


def _first_line(file: InputFile) -> re.Match[str] | None:
    """The match of the first line, if that line is an image and some words."""
    line = next((line.strip() for line in file.lines if line.strip(_BLANK)), "")
    matches = (form.fullmatch(line) for form in _FORMS)
    return next((match for match in matches if match and _LETTER.search(match[3] or "")), None)
