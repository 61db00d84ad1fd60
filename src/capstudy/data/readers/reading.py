"""The captions of a table, with how they were read."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from capstudy.data.readers.cells import CaptionCells, labels_at
from capstudy.data.readers.columns import IDS, WEAK_IDS, find_columns
from capstudy.data.readers.flags import FLAGS, unflagged
from capstudy.data.readers.roles import Role
from capstudy.data.readers.table import Table, header_key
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
    unread: Sequence[str]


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


def read_table(table: Table, reader: str, chosen: ColumnSettings, role: Role) -> Reading:
    used = find_columns(table, chosen, role)
    assert used.image_id
    paths = {"image_id": used.image_id, "file": used.file, "split": used.split, "group": used.group}
    named = {part: path for part, path in paths.items() if path}
    labels = {path: labels_at(table, path, role) for path in dict.fromkeys(named.values())}
    images = labels[used.image_id]
    if "" in images:
        raise InputError(
            f"{table.place(images.index(''))}: nothing under '{used.image_id}'; "
            "every row needs its image"
        )
    cells = CaptionCells(table, role, bool(used.tokens) if chosen.captions else None)
    lost: dict[int, int] = {}
    if not role.is_results and len(used.captions) == 1:
        cells.table, lost = unflagged(table, used.first_caption)
    cells.gather(used.captions)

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
    other_ids = {} if chosen.image_id else _other_ids(table, used, labels, role)
    if lost or len(rows) > len(images):
        labels = {path: [values[row] for row in rows] for path, values in labels.items()}

    kind = "tokens" if used.tokens else "caption"
    described = {"image_id": used.image_id, kind: "+".join(used.captions)}
    described |= {part: path for part, path in named.items() if path != used.image_id}
    count, flagged = len(captions) - len(only_flagged), sum(lost.values())
    taken = {header_key(path) for path in [*named.values(), *used.captions, *other_ids]}
    return Reading(
        Source(str(table.path), reader, described, len(set(images)), count, flagged),
        {"image_id": [], "caption": captions} | {part: labels[at] for part, at in named.items()},
        rows,
        other_ids,
        frozenset(only_flagged),
        [name for name in table.header if name and header_key(name) not in taken],
    )


def _other_ids(
    table: Table, used: ColumnSettings, labels: Mapping[str, list[str]], role: Role
) -> OtherIds:
    """The columns with one value for each image, such as Karpathy's `imgid` or the files' names."""
    assert used.image_id
    images, found = labels[used.image_id], {}
    count = len(set(images))
    for name in [used.file, *(table.header[at] for at in table.find(*IDS, *WEAK_IDS))]:
        # In a COCO file `id` numbers the annotations, and there are too many to look through.
        if not name or name == used.image_id or (name == "id" and table.prefix == "annotations."):
            continue
        try:
            values = labels.get(name) or labels_at(table, name, role)
        except InputError:
            continue
        if (
            len(image_of := dict(zip(values, images, strict=True)))
            == count
            == len(set(image_of.values()))
        ):
            found[name] = image_of
    return found
