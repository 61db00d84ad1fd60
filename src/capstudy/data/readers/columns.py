"""Which columns of a table hold the image, the captions, the split and the group."""

import logging
import re
from collections.abc import Iterable, Sequence

from capstudy.data.readers.fields import NoColumnError, its_columns, nested_paths
from capstudy.data.readers.roles import DATA, REFERENCES, Role
from capstudy.data.readers.table import Table, UnrecognisedError, header_key
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

# Each list is in order of preference, and spelled as `header_key` spells headers.
IDS = ("cocoid", "imageid", "photoid")
FILES = (
    *("filename", "imagefilename", "imagefile", "imagename", "imagepath", "imgname", "imgpath"),
    *("image", "img", "photo", "photograph", "picture", "file", "filepath", "path", "images"),
)
# In a table that also has file names, columns with these headers usually just number the rows.
WEAK_IDS = ("imgid", "id", "name")

# The headers of captions, of other text, of what people wrote, and of what a system wrote.
_CAPTION = re.compile(r"captions?\d*")
_TEXT = re.compile(r"(comment|text|sentences?|raw|sentencesraw|description|(caption|alt)text)\d*")
_TRUTH = re.compile(r"(ref|reference|gt|groundtruth|gold|true)s?(caption|text)?s?\d*")
_OUTPUT = re.compile(
    r"(model)?(pred|predicted|prediction|hyp|hypothesis|generated|generation|candidate|output"
    r"|response)s?(caption|text|sentence)?s?\d*"
)
# A study's folder may hold labels and results beside its captions, so fewer headers count there.
_IN_A_STUDY = re.compile(r"(ref|references?|prediction|hypothesis)\d*")


def is_caption_name(header: str, chosen: ColumnSettings, role: Role = REFERENCES) -> bool:
    key = header_key(header)
    if chosen.captions:
        return key in _headers(chosen.captions)
    others = [_IN_A_STUDY] if role == DATA else [_TRUTH, _OUTPUT]
    return any(kind.fullmatch(key) for kind in (_CAPTION, _TEXT, *others))


def is_caption_header(cells: Sequence[str], chosen: ColumnSettings, role: Role) -> bool:
    images = _headers(filter(None, [chosen.image_id, chosen.file])) or {*IDS, *FILES, *WEAK_IDS}
    return not images.isdisjoint(map(header_key, cells)) and any(
        is_caption_name(cell, chosen, role) for cell in cells
    )


def first_column(table: Table, *names: str) -> str | None:
    """The header of the first of these columns that the table has."""
    return next((table.header[table.index(name)] for name in names if table.find(name)), None)


def image_column(table: Table) -> str | None:
    return first_column(table, *IDS, *FILES, *WEAK_IDS)


def find_columns(table: Table, chosen: ColumnSettings, role: Role) -> ColumnSettings:
    """Choose the columns to read: the user's first, then the layout's, then the usual headers."""
    defaults = table.defaults
    file = chosen.file or defaults.file or first_column(table, *FILES)
    image_id = chosen.image_id or defaults.image_id or first_column(table, *IDS)
    image_id = image_id or file or first_column(table, *WEAK_IDS)
    captions = chosen.captions or defaults.captions or _captions(table, role)
    if not (image_id and captions):
        part = "caption" if image_id else "image_id"
        raise NoColumnError(
            f"{table.path} has no columns 'image' and 'caption' ({its_columns(table)}); "
            f"choose with {role.option(part)}"
        )
    return ColumnSettings(
        image_id=image_id,
        file=file,
        caption=None if chosen.tokens else captions,
        tokens=chosen.tokens,
        split=chosen.split or first_column(table, "split", "subset", "partition"),
        group=chosen.group or first_column(table, "group", "groupid"),
    )


def _captions(table: Table, role: Role) -> tuple[str, ...]:
    """The one column of captions, or one numbered family such as caption_1 to caption_5."""
    caption, text, truth, output = (
        _named(table.header, kind) for kind in (_CAPTION, _TEXT, _TRUTH, _OUTPUT)
    )
    if role.is_results:
        found = [*(caption or text), *output] or truth
    elif role == DATA:
        found = caption or [*text, *_named(table.header, _IN_A_STUDY)]
    else:
        found = [*(caption or text), *truth] or output
    if nested := not found:
        paths = nested_paths(table)
        found = _named(paths, _CAPTION) or _named(paths, _TEXT)
    keys = list(map(header_key, found))
    if len({key.rstrip("0123456789") for key in keys}) > 1 or len(set(keys)) < len(keys):
        raise (UnrecognisedError if nested else InputError)(
            f"{table.path}: any of the columns {first_few(found)} could hold the captions; "
            f"choose with {role.option('caption', *found[:2])}"
        )
    if unread := [name for name in text + truth * (not role.is_results) if name not in found]:
        message = "%s: the captions are those under %s, not %s; to change that, write %s"
        option = role.option("caption", unread[0])
        log.warning(message, table.path, first_few(found), first_few(unread), option)
    return tuple(found)


def _named(paths: Iterable[str], kind: re.Pattern[str]) -> list[str]:
    return [
        path
        for path in paths
        if any(kind.fullmatch(header_key(name)) for name in (path, path.rpartition(".")[2]))
    ]


def _headers(paths: Iterable[str]) -> set[str]:
    """Return the header keys that these paths may name: the whole path, or its first step.

    A dot may be part of a header, or may separate the steps of a path.
    """
    return {header_key(name) for path in paths for name in (path, path.partition(".")[0])}
