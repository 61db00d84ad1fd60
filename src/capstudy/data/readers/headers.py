"""The headers that people usually give to the columns of images and captions."""

import re
from collections.abc import Iterable, Sequence

from capstudy.data.readers.paths import header_key
from capstudy.data.readers.roles import DATA, REFERENCES, Role
from capstudy.data.settings import ColumnSettings

# Each list is in order of preference, and spelled as `header_key` spells headers.
IDS = ("cocoid", "imageid", "photoid")
FILES = (
    *("filename", "imagefilename", "imagefile", "imagename", "imagepath", "imgname", "imgpath"),
    *("image", "img", "photo", "photograph", "picture", "file", "filepath", "path", "images"),
)
# In a table that also has file names, columns with these headers usually just number the rows.
WEAK_IDS = ("imgid", "id", "name")
IMAGES = (*IDS, *FILES, *WEAK_IDS)

# The headers of captions, of other text, of what people wrote, of what a system wrote, and of what
# the system was asked.
CAPTION = re.compile(r"captions?\d*|caption[a-e]")
TEXT = re.compile(r"(comment|text|sentences?|raw|sentencesraw|description|(caption|alt)text)\d*")
TRUTH = re.compile(r"(ref|reference|gt|groundtruth|gold|true)s?(caption|text)?s?\d*")
OUTPUT = re.compile(
    r"(model)?(pred|predicted|prediction|hyp|hypothesis|generated|generation|candidate|output"
    r"|response|res)s?(caption|text|sentence)?s?\d*"
)
PROMPT = re.compile(r"(system|user)?(prompt|question|instruction|query|input)s?\d*")
# A study's folder may hold labels and results beside its captions, so fewer headers count there.
IN_A_STUDY = re.compile(r"(ref|references?|prediction|hypothesis)\d*")


def named(paths: Iterable[str], kind: re.Pattern[str]) -> list[str]:
    """Return the paths that have this kind of header, as a whole or in their last step."""
    return [
        path
        for path in paths
        if any(kind.fullmatch(header_key(name)) for name in (path, path.rpartition(".")[2]))
    ]


def any_of(names: Iterable[str], headers: Iterable[str]) -> bool:
    return not set(map(header_key, headers)).isdisjoint(map(header_key, names))


def is_caption_name(header: str, chosen: ColumnSettings, role: Role = REFERENCES) -> bool:
    if chosen.captions:
        return any_of([header], _first_steps(chosen.captions))
    others = [IN_A_STUDY] if role == DATA else [TRUTH, OUTPUT]
    return any(kind.fullmatch(header_key(header)) for kind in (CAPTION, TEXT, *others))


def is_caption_header(cells: Sequence[str], chosen: ColumnSettings, role: Role) -> bool:
    images = _first_steps(filter(None, [chosen.image_id, chosen.file])) or IMAGES
    return any_of(cells, images) and any(is_caption_name(cell, chosen, role) for cell in cells)


def _first_steps(paths: Iterable[str]) -> list[str]:
    """Return the headers at which these paths may begin. A dot may be part of a header."""
    return [name for path in paths for name in (path, path.partition(".")[0])]
