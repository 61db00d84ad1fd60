"""Which columns of a table hold the image, the captions, the split and the group."""

from collections.abc import Sequence

from capstudy.data.readers.table import Table, UnrecognisedError, header_key
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

# Each list is in order of preference, and spelled as `header_key` spells headers.
_IDS = ("cocoid", "imageid", "photoid")
_FILES = (
    *("filename", "imagefilename", "imagefile", "imagename", "imagepath", "imgname", "imgpath"),
    *("image", "img", "photo", "photograph", "picture", "file", "filepath", "path", "images"),
)
# In a table that also has file names, these usually just number the rows.
_WEAK_IDS = ("imgid", "id", "name")
_CAPTIONS = ("caption", "captions")
_OTHER_CAPTIONS = (
    *("comment", "text", "sentence", "sentences", "raw", "sentencesraw", "description"),
    *("reference", "references", "ref", "prediction", "hypothesis", "captiontext", "alttext"),
)
PROSE = _CAPTIONS + _OTHER_CAPTIONS


def is_caption_header(cells: Sequence[str], chosen: ColumnSettings) -> bool:
    keys = {header_key(cell) for cell in cells}
    images = {header_key(name) for name in (chosen.image_id, chosen.file) if name}
    captions = {header_key(name) for name in _chosen_captions(chosen)}
    has_image = keys & (images or {*_IDS, *_FILES, *_WEAK_IDS})
    has_caption = keys & captions if captions else {_unnumbered(key) for key in keys} & {*PROSE}
    return bool(has_image and has_caption)


def find_columns(table: Table, chosen: ColumnSettings) -> tuple[list[int], dict[str, int]]:
    """The positions of the captions, and by name those of image_id and any other column found."""
    file = _column(table, chosen.file, _FILES)
    image_id = _column(table, chosen.image_id, _IDS)
    if image_id is None:
        image_id = _column(table, None, _WEAK_IDS) if file is None else file
    captions = [table.index(name) for name in _chosen_captions(chosen)] or _captions(table)
    if image_id is None or not captions:
        raise no_caption_columns(table.path, table.header, chosen)
    split = _column(table, chosen.split, ("split", "subset", "partition"))
    group = _column(table, chosen.group, ("group", "groupid"))
    others = {"image_id": image_id, "file": file, "split": split, "group": group}
    return captions, {name: index for name, index in others.items() if index is not None}


def no_caption_columns(path: object, seen: Sequence[str], chosen: ColumnSettings) -> InputError:
    image = chosen.image_id or chosen.file or "image"
    caption = first_few(_chosen_captions(chosen)) or "caption"
    found = f" (found: {first_few((repr(name[:60]) for name in seen), 8)})" if seen else ""
    return UnrecognisedError(
        f"{path} has no columns '{image}' and '{caption}'{found}; "
        "give it a header row with those names, or set `columns` under `data` in a study"
    )


def _column(table: Table, chosen: str | None, names: Sequence[str]) -> int | None:
    name = chosen or next((name for name in names if table.find(name)), None)
    return None if name is None else table.index(name)


def _captions(table: Table) -> list[int]:
    """The caption column, or a numbered family such as caption_1 to caption_5."""
    families: dict[str, list[int]] = {}
    for index, name in enumerate(table.header):
        if (family := _unnumbered(header_key(name))) in PROSE:
            families.setdefault(family, []).append(index)
    best = [families[name] for name in _CAPTIONS if name in families] or list(families.values())
    names = [table.header[index] for family in best for index in family]
    if len(best) > 1 or len(set(map(header_key, names))) < len(names):
        raise InputError(
            f"{table.path}: any of the columns {first_few(names)} could hold the captions; "
            "name just one of them 'caption', or set `columns` under `data` in a study"
        )
    return best[0] if best else []


def _chosen_captions(chosen: ColumnSettings) -> Sequence[str]:
    return [chosen.caption] if isinstance(chosen.caption, str) else chosen.caption or []


def _unnumbered(key: str) -> str:
    return key.rstrip("0123456789")
