"""The captions of a table, with how they were read."""

import logging
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from capstudy.data.readers.advice import advice, caption_offers, refusal
from capstudy.data.readers.cells import CaptionCells, UnclearError, labels_at
from capstudy.data.readers.columns import choose_columns
from capstudy.data.readers.contents import texts_of
from capstudy.data.readers.doubts import refuse_joined, refuse_prompts
from capstudy.data.readers.flags import FLAGS, unflagged
from capstudy.data.readers.headers import IDS, WEAK_IDS, any_of
from capstudy.data.readers.layouts import Layout
from capstudy.data.readers.paths import leaves
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.roles import DATA
from capstudy.data.readers.table import Table
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError

log = logging.getLogger(__name__)

CaptionColumns = dict[str, list[str]]
"""Lists with one entry for each caption: image_id, caption, and any of file, split and group."""
OtherIds = Mapping[str, Mapping[str, str]]
"""For each other column that could name the images, a map from its values to the images' ids."""


@dataclass(frozen=True)
class Source:
    """How a file was read. `columns` gives the header of the image_id, the caption, and so on."""

    path: str
    reader: str
    columns: dict[str, str]
    images: int
    captions: int
    flagged: int = 0

    def __str__(self) -> str:
        columns = ",".join(f"{part}={name}" for part, name in self.columns.items())
        flagged = f", without {self.flagged:,} flagged as rejected or precanned" * bool(
            self.flagged
        )
        return (
            f"{self.path}: reader {self.reader}, columns {columns}; "
            f"{self.images:,} images, {self.captions:,} captions{flagged}"
        )


@dataclass(frozen=True)
class Reading:
    """All the captions of a file, cleaned, in the file's order. Empty ones are kept."""

    source: Source
    columns: CaptionColumns
    # The table's row of each caption.
    rows: Sequence[int]
    # The other columns that could name the images. There are none if the user chose the image_id.
    other_ids: OtherIds
    # Images whose every caption is flagged. Each is left with one empty caption.
    only_flagged: frozenset[str]
    # The other columns of sentences: for results each row's text, and otherwise one sample.
    unread: Mapping[str, Sequence[str]]
    # Whether a study should prefer any other caption file in the folder to this one.
    is_secondary: bool = False

    @property
    def samples(self) -> dict[str, str]:
        """One text of each column of sentences that was not read."""
        return {path: max(texts, key=bool) for path, texts in self.unread.items()}


def total(sources: Sequence[Source]) -> Source:
    """Combine the sources of a table's shards into one source, adding up their counts."""
    counts = ("images", "captions", "flagged")
    totals: dict[str, Any] = {
        name: sum(getattr(source, name) for source in sources) for name in counts
    }
    return replace(sources[0], path=f"{sources[0].path} and {len(sources) - 1} more", **totals)


def merged_ids(readings: Iterable[Reading]) -> OtherIds:
    merged: dict[str, dict[str, str]] = {}
    for reading in readings:
        for name, images in reading.other_ids.items():
            merged.setdefault(name, {}).update(images)
    return merged


def read_table(table: Table, layout: Layout, file: InputFile) -> Reading:
    chosen, role = file.columns, file.role
    table, used, is_by_elimination = choose_columns(table, layout, file)
    table = _arranged(table, layout, used, file)
    assert used.image_id
    paths = {"image_id": used.image_id, "file": used.file, "split": used.split, "group": used.group}
    named = {part: path for part, path in paths.items() if path}
    by_path = {path: labels_at(table, path) for path in dict.fromkeys(named.values())}
    labels = {part: by_path[path] for part, path in named.items()}
    if layout.folder and table.has(layout.folder) and "file" in labels:
        places = zip(table.texts(layout.folder), labels["file"], strict=True)
        labels["file"] = [posixpath.join(folder, name) for folder, name in places]
        labels["image_id"] = labels["file" if chosen.image_id == used.file else "image_id"]
    images = labels["image_id"]
    if "" in images:
        raise InputError(
            f"{table.place(images.index(''))}: nothing under '{used.image_id}'; "
            "every row needs its image"
        )
    if role != DATA and "split" in labels:
        _refuse_two_splits(table, images, labels["split"])
    unread = _unread(table, used, file)
    if not chosen.captions:
        refuse_prompts(table, used.first_caption, list(unread), file)
    if not (role.is_results or used.tokens) and 1.5 * len(set(images)) > len(images):
        refuse_joined(table, used.first_caption.removeprefix(table.prefix), file)
    cells = CaptionCells(table, role, bool(used.tokens) if chosen.captions else None)
    lost: dict[int, int] = {}
    if not role.is_results and len(used.captions) == 1:
        cells.table, lost = unflagged(table, used.first_caption)
    try:
        cells.gather(used.captions)
    except UnclearError as doubt:
        read = {table.prefix + path.removeprefix(table.prefix) for path in used.captions}
        offers = {
            path: text for path, text in caption_offers(table, role).items() if path not in read
        }
        remedy = advice(role, caption=offers) if offers else "write it out in full, as plain text"
        raise InputError(f"{doubt}; {remedy}") from None

    rows, captions, only_flagged = cells.rows, cells.captions, {}
    if lost:
        message = "%s: left out %d captions flagged %s, as VizWiz's scorer does"
        log.warning(message, table.path, sum(lost.values()), " or ".join(FLAGS))
        captioned = {images[row] for row in compress(rows, captions)}
        only_flagged = {images[row]: row for row in lost if images[row] not in captioned}
        kept = [
            bool(text) or row not in lost or only_flagged.get(images[row]) == row
            for row, text in zip(rows, captions, strict=True)
        ]
        rows, captions = list(compress(rows, kept)), list(compress(captions, kept))
    other_ids = {} if chosen.image_id else _other_ids(table, used, labels)
    if lost or len(rows) > len(images):
        labels = {part: [values[row] for row in rows] for part, values in labels.items()}

    kind = "tokens" if used.tokens else "caption"
    described = {"image_id": used.image_id, kind: "+".join(used.captions)}
    described |= {part: path for part, path in named.items() if path != used.image_id}
    count, flagged = len(captions) - len(only_flagged), sum(lost.values())
    source = Source(str(table.path), layout.name, described, len(set(images)), count, flagged)
    columns = {"image_id": labels["image_id"], "caption": captions} | labels
    is_secondary = layout.is_secondary or is_by_elimination
    return Reading(source, columns, rows, other_ids, frozenset(only_flagged), unread, is_secondary)


def _refuse_two_splits(table: Table, images: Sequence[str], splits: Sequence[str]) -> None:
    """Refuse an id that stands in two splits, where each split may number its own images."""
    first = dict[str, str]()
    for row, (image, split) in enumerate(zip(images, splits, strict=True)):
        if split and first.setdefault(image, split) != split:
            raise InputError(
                f"{table.place(row)}: image {image} is in both {first[image]} and {split}; "
                "keep one split in the file, or give each image an id of its own"
            )


def _arranged(table: Table, layout: Layout, used: ColumnSettings, file: InputFile) -> Table:
    """Return the table with each caption once and in one piece, as its layout prescribes."""
    path = used.first_caption
    if used.image_id and any_of([path.removeprefix(table.prefix)], layout.repeating):
        last_rows = {image: row for row, image in enumerate(table.texts(used.image_id))}
        return table.take(list(last_rows.values()))
    if layout.slips_into and len(table.header) == 3:
        pairs = zip(table.texts(layout.slips_into), table.cells(path), strict=True)
        return table.with_column(path, (text or other.partition(" ")[2] for other, text in pairs))
    if layout.several == "parts" and not file.columns.captions:
        cells = table.cells(path)
        answers = ("".join(map(str, leaves(c))) if isinstance(c, list) else c for c in cells)
        return table.with_column(path, answers)
    if layout.several == "turns" and "=" in path:
        for row, replies in enumerate(table.cells(path)):
            if len(replies or ()) != 1:
                complaint = f"{table.place(row)}: the assistant has {len(replies or ())} turns"
                raise refusal(complaint, table, file.role, file.other, ["caption"])
    return table


def _unread(table: Table, used: ColumnSettings, file: InputFile) -> dict[str, list[str]]:
    """Return the columns of sentences that are neither the captions nor a copy of them."""
    read = [texts_of(table.sample, path) for path in used.captions]
    starts = tuple(f"{path.removeprefix(table.prefix)}." for path in used.captions)
    paths = (path.removeprefix(table.prefix) for path in caption_offers(table, file.role))
    return {
        table.prefix + path: texts_of(table, path)
        if file.role.is_results
        else [max(texts, key=bool)]
        for path in paths
        if (texts := texts_of(table.sample, path)) not in read and not f"{path}.".startswith(starts)
    }


def _other_ids(table: Table, used: ColumnSettings, labels: Mapping[str, list[str]]) -> OtherIds:
    """The columns with one value for each image, such as Karpathy's `imgid` or the files' names."""
    images, found = labels["image_id"], {}
    count = len(set(images))
    for name in [used.file, *(table.header[at] for at in table.find(*IDS, *WEAK_IDS))]:
        # In a COCO file `id` numbers the annotations, and there are too many to look through.
        if not name or name == used.image_id or (name == "id" and table.prefix == "annotations."):
            continue
        try:
            values = labels["file"] if name == used.file else labels_at(table, name)
        except InputError:
            continue
        if (
            len(image_of := dict(zip(values, images, strict=True)))
            == count
            == len(set(image_of.values()))
        ):
            found[name] = image_of
    return found
