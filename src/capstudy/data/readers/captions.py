"""Finds the layout of a caption file, and returns its captions."""

import logging
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from capstudy.data.readers.advice import OtherFile
from capstudy.data.readers.decoding import UnrecognisedError
from capstudy.data.readers.layouts import LAYOUTS, Layout
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.reading import CaptionColumns, Reading, read_table
from capstudy.data.readers.roles import REFERENCES, Role
from capstudy.data.readers.rows import caption_table
from capstudy.data.readers.table import Table, table_of_records
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few
from capstudy.registry import PluginError, Registry, plugin_errors
from capstudy.store.atomic import StrPath
from capstudy.store.damage import check_stored_captions

log = logging.getLogger(__name__)

# The built-in readers are rows of `LAYOUTS`, and have no classes to load.
READERS = Registry("reader", {layout.name: "" for layout in LAYOUTS})
_LABELS = ("image_id", "file", "split", "group")


def read_captions(
    path: StrPath,
    role: Role = REFERENCES,
    chosen: ColumnSettings | None = None,
    reader: str | None = None,
    other: OtherFile | None = None,
) -> Reading:
    file = InputFile(Path(path), chosen or ColumnSettings(), role, other or OtherFile())
    return read_file(file, reader)


def read_caption_columns(path: StrPath, chosen: ColumnSettings | None = None) -> CaptionColumns:
    return read_captions(path, chosen=chosen).columns


def read_file(file: InputFile, reader: str | None = None) -> Reading:
    check_stored_captions(file.path)
    # A copy is parsed, so that a large file's text and JSON are freed before the columns are made.
    if reader and reader not in READERS.built_in:
        table, layouts = _read_with_plugin(reader, file.again()), [Layout(reader)]
        file = file.again(columns=ColumnSettings())
    else:
        table = caption_table(file.again())
        layouts = [layout for layout in LAYOUTS if reader in (None, layout.name)]
    layout = table and next((layout for layout in layouts if layout.fits(table)), None)
    if reader and not layout:
        raise UnrecognisedError(f"{file.path} is not in the layout that the reader {reader} reads")
    if not (table and layout and table.size):
        raise UnrecognisedError(f"{file.path} holds no captions; check that it was written in full")
    return read_table(table, layout, file)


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
    ) and all(
        key in _LABELS and isinstance(label, str | int | None) for key, label in labels.items()
    )


def read_references(path: StrPath, reader: str | None = None) -> dict[str, list[str]]:
    return references_of(read_captions(path, reader=reader))


def references_of(reading: Reading) -> dict[str, list[str]]:
    """Return each image's captions.

    Captions that are empty or only punctuation are dropped with a warning.
    """
    path, found = reading.source.path, reading.columns
    references: dict[str, list[str]] = {}
    dropped = []
    for image, caption in zip(found["image_id"], found["caption"], strict=True):
        if caption[:1].isalnum() or not is_blank(caption):
            references.setdefault(image, []).append(caption)
        elif image not in reading.only_flagged:
            dropped.append(image)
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
