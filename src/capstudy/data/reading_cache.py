"""Keeps the captions of large files of references, which take longer to read than to score."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import asdict
from logging.handlers import BufferingHandler
from pathlib import Path

from capstudy.data import readers
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.reading import Reading, Source
from capstudy.store.damage import read_cache
from capstudy.store.format import Format
from capstudy.store.memo import keep, memo_file
from capstudy.store.records import read_record

REFERENCES = Format("references", 1)
SMALLEST_BYTES = 4_000_000
# A shard of images is far larger than its captions, so hashing it would save nothing.
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".token")


def cached_reading(file: InputFile, read: Callable[[], Reading]) -> Reading:
    """Return the result of `read`, from the cache if the same bytes and columns were read before.

    A cached reading has only the columns of ids and captions. A file that causes a warning is not
    cached, so that the warning appears every time.
    """
    path, log = file.path, logging.getLogger(readers.__name__)
    is_large = path.suffix in _SUFFIXES and path.is_file() and path.stat().st_size >= SMALLEST_BYTES
    if not (is_large and log.isEnabledFor(logging.WARNING)):
        return read()
    digest = hashlib.sha256(file.data).hexdigest()
    kept = memo_file(REFERENCES, __file__, digest, path.name, file.columns.plain())
    if reading := read_cache(kept, lambda kept: _load(kept, path)):
        return reading
    log.addHandler(warnings := BufferingHandler(capacity=1000))
    try:
        reading = read()
    finally:
        log.removeHandler(warnings)
    if not warnings.buffer:
        _save(kept, reading)
    return reading


def _load(kept: Path, path: Path) -> Reading:
    record = read_record(kept, REFERENCES)
    source = Source(**{**record["source"], "path": str(path)})
    ids = list(map(record["images"].__getitem__, record["owners"]))
    columns = {"image_id": ids, "caption": record["captions"]}
    return Reading(source, columns, [], record["other_ids"], frozenset(), record["unread"])


def _save(kept: Path, reading: Reading) -> None:
    """Write a reading to the cache.

    Each id is stored once, so that loading creates and hashes the id only once.
    """
    ids = reading.columns["image_id"]
    numbers = {image: number for number, image in enumerate(dict.fromkeys(ids))}
    owners = [numbers[image] for image in ids]
    record = {"images": list(numbers), "owners": owners, "captions": reading.columns["caption"]}
    about = {"source": asdict(reading.source), "other_ids": reading.other_ids}
    keep(kept, {**record, **about, "unread": reading.unread}, REFERENCES)
