"""Finds the reader of a caption file, and returns its captions. Nothing here needs pandas."""

import logging
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from capstudy.data.readers.cells import CaptionColumns, caption_columns
from capstudy.data.readers.columns import no_caption_columns
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table, UnrecognisedError, table_of_records
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few
from capstudy.registry import PluginError, Registry, plugin_errors
from capstudy.store.atomic import StrPath
from capstudy.store.damage import check_stored_captions

log = logging.getLogger(__name__)

# Unless a reader is named, the first of these that recognises a file reads it.
READERS = Registry(
    "reader",
    {
        "parquet": "capstudy.data.readers.binary_tables:Parquet",
        "xlsx": "capstudy.data.readers.binary_tables:Workbook",
        "coco": "capstudy.data.readers.json_layouts:Coco",
        "karpathy": "capstudy.data.readers.json_layouts:Karpathy",
        "json": "capstudy.data.readers.json_layouts:Json",
        "delimited": "capstudy.data.readers.delimited:Delimited",
        "headerless": "capstudy.data.readers.headerless:Headerless",
    },
)
_LABELS = ("image_id", "file", "split", "group")


def read_caption_columns(
    path: StrPath, chosen: ColumnSettings | None = None, reader: str | None = None
) -> CaptionColumns:
    """All the captions of a file, cleaned, in the file's order. Empty ones are kept."""
    check_stored_captions(Path(path))
    file = InputFile(Path(path), chosen or ColumnSettings())
    if reader and reader not in READERS.built_in:
        table, chosen = _read_with_plugin(reader, file), None
    else:
        readers = (READERS.load(name)() for name in ([reader] if reader else READERS.built_in))
        table = next((own.read(file) for own in readers if own.recognises(file)), None)
    if table is None and reader:
        raise UnrecognisedError(f"{path} is not in the layout that the reader {reader} reads")
    if table is None:
        first_line = next(line for line in file.lines if line.strip())
        raise no_caption_columns(file.path, [first_line], file.columns)
    if not table.rows:
        raise UnrecognisedError(f"{file.path} holds no captions; check that it was written in full")
    # A large file's bytes, text and parsed JSON are freed before the columns are made.
    del file
    return caption_columns(table, chosen or ColumnSettings())


def _read_with_plugin(name: str, file: InputFile) -> Table | None:
    plugin, target = READERS.load(name, Reader), READERS.target(name)
    with plugin_errors(target, f"failed on {file.path}"):
        reader = plugin()
        if not reader.recognises(file):
            return None
        records = list(reader.read(file))
    for number, record in enumerate(records, 1):
        if not _is_record(record):
            raise PluginError(
                f"{target} returned {record!r:.100} as entry {number} of {file.path}. An entry is "
                "a dictionary of texts: image_id, caption, and optionally file, split and group."
            )
    return table_of_records(file.path, list(map(dict, records)))


def _is_record(record: object) -> bool:
    if not isinstance(record, Mapping) or record.get("image_id") is None:
        return False
    labels = dict(record)
    caption = labels.pop("caption", None)
    return all(
        isinstance(text, str) for text in (caption if isinstance(caption, list) else [caption])
    ) and all(key in _LABELS and isinstance(own, str | int | None) for key, own in labels.items())


def read_references(path: StrPath, reader: str | None = None) -> dict[str, list[str]]:
    """Each image's captions. Any that is empty or only punctuation is dropped with a warning."""
    found = read_caption_columns(path, reader=reader)
    references: dict[str, list[str]] = {}
    dropped = []
    for image, caption in zip(found["image_id"], found["caption"], strict=True):
        if is_blank(caption):
            dropped.append(image)
        else:
            references.setdefault(image, []).append(caption)
    if not references:
        raise InputError(f"{path}: every caption is empty; check which column holds them")
    if dropped:
        message = "%s: dropped captions that are empty or only punctuation (%d), of %s"
        log.warning(message, path, len(dropped), first_few(dict.fromkeys(dropped)))
    return references


def is_blank(caption: str) -> bool:
    """Whether a caption is empty or punctuation alone."""
    return not caption[:1].isalnum() and all(
        sign in " `" or unicodedata.category(sign).startswith("P") for sign in caption
    )
