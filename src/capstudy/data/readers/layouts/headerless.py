"""Two columns with no header: an image's number or file name, and a caption."""

import re

from capstudy.data.ids import IMAGE_SUFFIXES
from capstudy.data.readers.delimited import split_line
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import HEADER_SEARCH_ROWS, Table, UnrecognisedError
from capstudy.errors import InputError

NAME = r'[^\t"]{1,500}?'
_LINE = re.compile(
    rf'"?(?P<image>{NAME}\.(?:{"|".join(sorted(IMAGE_SUFFIXES))})(?:\.\d+)?|\d+)"?'
    r"(?:(?P<delimiter>[\t,;|])(?P<caption>.*))?",
    re.IGNORECASE,
)
_BLANK = " \t,;|"
_LETTER = re.compile(r"[^\W\d_]")


class Headerless(Reader):
    def recognises(self, file: InputFile) -> bool:
        return first_match(file, _LINE) is not None

    def read(self, file: InputFile) -> Table:
        lines, first = filled_lines(file), first_match(file, _LINE)
        assert first is not None
        rows = []
        for number, line in lines.items():
            if not (match := _LINE.fullmatch(line)):
                raise InputError(
                    f"{file.path}, line {number}: expected an image and a caption, as on the first "
                    "line; keep each caption on one line"
                )
            rows.append((match["image"], caption_of(line, match["caption"] or "", first[2])))
        refuse_more_columns(file, first)
        return Table(file.path, ["image", "caption"], rows, list(lines))


def filled_lines(file: InputFile) -> dict[int, str]:
    return {number: line.strip() for number, line in enumerate(file.lines, 1) if line.strip(_BLANK)}


def first_match(file: InputFile, pattern: re.Pattern[str]) -> re.Match[str] | None:
    """Return the match of the file's first line, if that line is an image and some words."""
    if not file.is_plain_text or file.columns.first_caption.startswith("column"):
        return None
    match = pattern.fullmatch(next((line.strip() for line in file.lines if line.strip(_BLANK)), ""))
    return match if match and _LETTER.search(match["caption"] or "") else None


def caption_of(line: str, rest: str, delimiter: str) -> str:
    cells = _cells(line, rest, delimiter)
    return cells[0] if len(cells) == 1 else rest


def refuse_more_columns(file: InputFile, first: re.Match[str]) -> None:
    """Refuse a file with no header that seems to have more than two columns.

    Captions differ in how many commas they hold, whereas the rows of a wider table do not.
    """
    matches = (first.re.fullmatch(line.strip()) for line in file.lines[:HEADER_SEARCH_ROWS])
    widths = [len(_cells(m[0], m["caption"] or "", first["delimiter"])) for m in matches if m]
    if len(widths) > 1 and min(widths) == max(widths) > 1:
        raise UnrecognisedError(
            f"{file.path} has more than two columns and no header row; add one, or choose by "
            f"position, as with {file.role.option('caption', 'column2')}"
        )


def _cells(line: str, rest: str, delimiter: str) -> list[str]:
    # Flickr's captions have quotation marks, but its files have no quoting.
    quoting = (delimiter in ",;|" and rest[:1] not in ("[", "{")) or line.startswith('"')
    return split_line(rest, delimiter) if quoting else rest.split("\t")
