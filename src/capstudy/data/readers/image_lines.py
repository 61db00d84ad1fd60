"""Lines of an image and its caption with no header, as in Flickr's token files."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from capstudy.data.ids import IMAGE_SUFFIXES, is_image
from capstudy.data.readers.advice import advice
from capstudy.data.readers.delimited import split_line
from capstudy.data.readers.roles import Role
from capstudy.data.readers.table import HEADER_SEARCH_ROWS, Table
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

_NAME = r'[^\t"]{1,500}?'
_FILE = rf"{_NAME}\.(?i:{'|'.join(sorted(IMAGE_SUFFIXES))})(?:\.\d+)?"
_LANGUAGE = r"(?:#(?P<language>[A-Za-z][\w-]{1,11}))?"
# A line begins with `name.jpg#0`, or in Flickr8k-CN with `name.jpg#zhc#0`. Without the number of
# the caption, it begins with the image's number or file name.
_LINES = {
    "flickr": re.compile(
        rf'"?(?P<image>{_NAME}){_LANGUAGE}#\d+"?(?:(?P<delimiter>[\s,;|])(?P<caption>.*))?'
    ),
    "headerless": re.compile(
        rf'"?(?P<image>{_FILE}|\d+)"?(?:(?P<delimiter>[\t,;|])(?P<caption>.*))?'
    ),
}
_LETTER = re.compile(r"[^\W\d_]")


def parse_image_lines(
    lines: Sequence[str], path: Path, chosen: ColumnSettings, role: Role
) -> Table | None:
    """Return the table, or None unless the lines have just the two columns."""
    filled = {number: line.strip() for number, line in enumerate(lines, 1) if line.strip(" \t,;|")}
    top = list(filled.values())[:HEADER_SEARCH_ROWS]
    matches = ((kind, pattern.fullmatch(top[0])) for kind, pattern in _LINES.items() if top)
    kind, first = next(((kind, match) for kind, match in matches if match), ("", None))
    if not (first and _LETTER.search(first["caption"] or "")):
        return None
    # Captions differ in how many commas they hold, whereas the rows of a wider table do not.
    widths = [len(_cells(match, first)) for match in map(first.re.fullmatch, top) if match]
    if len(widths) > 1 and min(widths) == max(widths) > 1:
        return None
    by_language: dict[str, dict[int, list[str]]] = {}
    broken = []
    for number, line in filled.items():
        if match := first.re.fullmatch(line):
            cells = _cells(match, first)
            row = [match["image"], cells[0] if len(cells) == 1 else match["caption"] or ""]
            by_language.setdefault(match.groupdict().get("language") or "caption", {})[number] = row
            continue
        broken.append(number)
        is_stray = kind == "flickr" and len(broken) <= len(filled) // 100
        if not is_stray or "\t" in line or is_image(line.split()[0]):
            raise InputError(
                f"{path}, line {number}: expected an image and a caption, as on the first line; "
                "keep each caption on one line"
            )
        row[1] += f" {line}"
    if broken:
        message = "%s, line %s: no image, so read as the rest of the caption above"
        log.warning(message, path, first_few(broken))
    language = (
        chosen.first_caption if chosen.first_caption in by_language else next(iter(by_language))
    )
    if len(by_language) > 1 and language != chosen.first_caption:
        offers = {tag: next(iter(rows.values()))[1] for tag, rows in by_language.items()}
        raise InputError(
            f"{path} has captions tagged {first_few(offers)}; {advice(role, caption=offers)}"
        )
    rows = by_language[language]
    table = Table(path, ["image", language], list(zip(*rows.values(), strict=True)), list(rows))
    return replace(table, kind=kind, defaults={"caption": language})


def _cells(line: re.Match[str], first: re.Match[str]) -> list[str]:
    """Return the cells that follow a line's image."""
    rest, delimiter = line["caption"] or "", first["delimiter"]
    # Flickr's captions have quotation marks, but its files have no quoting.
    quoting = (delimiter in ",;|" and rest[:1] not in ("[", "{")) or line[0].startswith('"')
    return split_line(rest, delimiter) if quoting else rest.split("\t")
