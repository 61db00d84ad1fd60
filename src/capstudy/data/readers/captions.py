"""Finds the reader of a caption file, and returns its captions. Nothing here needs pandas."""

import logging
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.reading import CaptionColumns, Reading, read_table
from capstudy.data.readers.roles import REFERENCES, Role
from capstudy.data.readers.table import Table, UnrecognisedError, table_of_records
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few
from capstudy.registry import PluginError, Registry, plugin_errors
from capstudy.store.atomic import StrPath
from capstudy.store.damage import check_stored_captions

log = logging.getLogger(__name__)

_LAYOUTS = "capstudy.data.readers.layouts"
# Unless the user names a reader, a file is read by the first of these readers that recognises it.
READERS = Registry(
    "reader",
    {
        "sidecars": f"{_LAYOUTS}.sidecars:Sidecars",
        "webdataset": f"{_LAYOUTS}.webdataset:WebDataset",
        "parquet-images": f"{_LAYOUTS}.parquet_images:ParquetImages",
        "coco": f"{_LAYOUTS}.coco:Coco",
        "karpathy": f"{_LAYOUTS}.karpathy:Karpathy",
        "pandas": f"{_LAYOUTS}.pandas_json:PandasJson",
        "textcaps": f"{_LAYOUTS}.textcaps:TextCaps",
        "xm3600": f"{_LAYOUTS}.xm3600:Xm3600",
        "llava": f"{_LAYOUTS}.llava:Conversations",
        "llava-answers": f"{_LAYOUTS}.llava:Answers",
        "lmms-eval": f"{_LAYOUTS}.lmms_eval:LmmsEval",
        "vlmevalkit": f"{_LAYOUTS}.vlmevalkit:VlmEvalKit",
        "flickr30k": f"{_LAYOUTS}.flickr:Flickr30k",
        "flickr": f"{_LAYOUTS}.flickr:Tokens",
        "headerless": f"{_LAYOUTS}.headerless:Headerless",
        "by-id": f"{_LAYOUTS}.by_id:ById",
        "table": f"{_LAYOUTS}.plain_table:PlainTable",
    },
)
_LABELS = ("image_id", "file", "split", "group")


def read_captions(
    path: StrPath,
    role: Role = REFERENCES,
    chosen: ColumnSettings | None = None,
    reader: str | None = None,
) -> Reading:
    return read_file(open_file(path, role, chosen), reader)


def read_caption_columns(path: StrPath, chosen: ColumnSettings | None = None) -> CaptionColumns:
    return read_captions(path, chosen=chosen).columns


def open_file(path: StrPath, role: Role, chosen: ColumnSettings | None) -> InputFile:
    check_stored_captions(Path(path))
    layouts = map(READERS.load, READERS.built_in)
    signatures = [
        signature for layout in layouts for signature in getattr(layout, "signatures", ())
    ]
    return InputFile(Path(path), chosen or ColumnSettings(), role, signatures)


def read_file(file: InputFile, reader: str | None = None) -> Reading:
    chosen, table = file.columns, None
    if reader and reader not in READERS.built_in:
        name, table, chosen = reader, _read_with_plugin(reader, file), ColumnSettings()
    else:
        for name in [reader] if reader else READERS.built_in:
            if (layout := READERS.load(name)()).recognises(file):
                table = layout.read(file)
                break
    if table is None:
        raise UnrecognisedError(f"{file.path} is not in the layout that the reader {name} reads")
    if not table.rows:
        raise UnrecognisedError(f"{file.path} holds no captions; check that it was written in full")
    # A large file's text and parsed JSON are freed before the columns are made.
    for cached in ("text", "lines", "json", "table"):
        vars(file).pop(cached, None)
    return read_table(table, name, chosen, file.role)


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
