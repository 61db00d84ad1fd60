"""Flickr8k's and Flickr30k's token files, Flickr8k-CN's, and Flickr30k's results.csv."""

import logging
import re
from dataclasses import replace

from capstudy.data.ids import is_image
from capstudy.data.readers.layouts.headerless import (
    NAME,
    caption_of,
    filled_lines,
    first_match,
    refuse_more_columns,
)
from capstudy.data.readers.reader import InputFile, Reader, TableReader
from capstudy.data.readers.table import Table
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

_LINE = re.compile(
    rf'"?(?P<image>{NAME})(?:#(?P<language>[A-Za-z][\w-]{{1,11}}))?#\d+"?'
    r"(?:(?P<delimiter>[\s,;|])(?P<caption>.*))?"
)


class Tokens(Reader):
    """Lines of `name.jpg#0` and a caption. Flickr8k-CN adds a language: `name.jpg#zhc#0`."""

    def recognises(self, file: InputFile) -> bool:
        return first_match(file, _LINE) is not None

    def read(self, file: InputFile) -> Table:
        lines, first = filled_lines(file), first_match(file, _LINE)
        assert first is not None
        refuse_more_columns(file, first)
        entries: dict[int, list[str]] = {}
        broken = []
        for number, line in lines.items():
            if match := _LINE.fullmatch(line):
                caption = caption_of(line, match["caption"] or "", first["delimiter"])
                last = entries[number] = [match["image"], caption, match["language"] or "caption"]
                continue
            broken.append(number)
            if len(broken) > len(lines) // 100 or "\t" in line or is_image(line.split()[0]):
                raise InputError(
                    f"{file.path}, line {number}: expected an image and a caption, as on the first "
                    "line; keep each caption on one line"
                )
            last[1] += f" {line}"
        if broken:
            message = "%s, line %s: no image, so read as the rest of the caption above"
            log.warning(message, file.path, first_few(broken))
        languages = list(dict.fromkeys(entry[2] for entry in entries.values()))
        language = file.columns.caption if file.columns.caption in languages else languages[0]
        if len(languages) > 1 and language != file.columns.caption:
            raise InputError(
                f"{file.path} has captions tagged {first_few(languages)}; "
                f"choose with {file.role.option('caption', *languages[:2])}"
            )
        rows = {number: entry[:2] for number, entry in entries.items() if entry[2] == language}
        table = Table(file.path, ["image", str(language)], list(rows.values()), list(rows))
        return table.with_defaults(caption=str(language))


class Flickr30k(TableReader):
    signatures = (("image_name", "comment_number", "comment"),)

    def arrange(self, table: Table, file: InputFile) -> Table:
        if len(table.header) > 3 or table.unit != "line" or table.index("comment") != 2:
            return table
        # One line of results.csv lacks the bar between the number and the caption.
        rows = [r if r[2] else [r[0], *r[1].strip().partition(" ")[::2]] for r in table.rows]
        return replace(table, rows=rows)
