"""Caption files with no header: an image and a caption a line, as in Flickr's token files."""

import re
from collections.abc import Sequence
from pathlib import Path

from capstudy.data.delimited import split_line
from capstudy.data.ids import IMAGE_SUFFIXES
from capstudy.data.table import HEADER_SEARCH_ROWS, Table, UnrecognisedError
from capstudy.errors import InputError

_NAME = r'[^\t"]{1,500}?'
_IMAGE_FILE = rf"{_NAME}\.(?:{'|'.join(sorted(IMAGE_SUFFIXES))})(?:\.\d+)?"
# Each gives the image, the delimiter and the caption. The first is Flickr's `name.jpg#0`.
_FORMS = [
    re.compile(rf'"?({_NAME})#\d+"?(?:([\t,;| ])(.*))?'),
    re.compile(rf'"?({_IMAGE_FILE}|\d+)"?(?:([\t,;|])(.*))?', re.IGNORECASE),
]
_LETTER = re.compile(r"[^\W\d_]")


def parse_headerless(lines: Sequence[str], path: Path) -> Table | None:
    """None unless the first line is an image and some words."""
    filled = [(n, line.strip()) for n, line in enumerate(lines, 1) if line.strip(" \t,;|")]
    for form in _FORMS:
        first = form.fullmatch(filled[0][1]) if filled else None
        if first and _LETTER.search(first[3] or ""):
            break
    else:
        return None
    delimiter = first[2]
    rows: list[tuple[str, str]] = []
    widths = set()
    for number, line in filled:
        match = form.fullmatch(line)
        if not match:
            raise InputError(
                f"{path}, line {number}: expected an image and a caption, as on the first line; "
                "keep each caption on one line"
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
            f"{path} has more than two columns and no header row; "
            "add one that names 'image' and 'caption'"
        )
    return Table(path, ["image", "caption"], rows, [number for number, _ in filled])
