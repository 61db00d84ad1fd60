"""Files that list the images of a split."""

import re
from pathlib import Path

from capstudy.data.ids import is_image
from capstudy.data.readers.decoding import decode, read_bytes, split_lines
from capstudy.data.readers.json_text import is_json, parse_json
from capstudy.data.readers.paths import header_key
from capstudy.data.readers.table import cell_text
from capstudy.errors import InputError

_HEADERS = {"id", "imageid", "cocoid", "image", "file", "filename", "imagename"}
_WITH_NUMBER = re.compile(r"(.{1,500}?)[ \t,;]+[0-9]+")


def read_id_list(path: Path) -> list[str]:
    """Read a list of image ids or file names.

    The file is a JSON list, or has one entry a line. A number may follow a file name, as in
    `val2014/name.jpg 42`.
    """
    text = decode(read_bytes(path), path)
    if is_json(text):
        values = parse_json(text, path)
        if not isinstance(values, list) or not all(isinstance(v, str | int) for v in values):
            raise InputError(f"{path} is not a list of ids; write one id or file name a line")
        return [cell_text(value) for value in values]
    lines = [line.strip().strip(",;").strip('"') for line in split_lines(text, path)]
    lines = [line for line in lines if line and not line.startswith("# ")]
    if lines and header_key(lines[0]) in _HEADERS:
        del lines[0]
    return [
        match[1] if (match := _WITH_NUMBER.fullmatch(line)) and is_image(match[1]) else line
        for line in lines
    ]
