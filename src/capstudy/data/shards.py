"""Copies the images out of a data set's shards, one at a time, into files that jobs can open."""

import hashlib
import logging
import re
import uuid
from collections.abc import Mapping
from pathlib import Path

from capstudy.data.ids import is_image
from capstudy.data.readers.captions import READERS, open_file
from capstudy.data.readers.layouts.parquet_images import ROW
from capstudy.data.readers.reader import ShardReader
from capstudy.data.readers.reading import CaptionColumns, Reading
from capstudy.data.readers.roles import DATA
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record

log = logging.getLogger(__name__)

# files: {row: the path of its image}.
_UNPACKED = Format("unpacked-shard", 1)


def is_shard(reading: Reading) -> bool:
    name = reading.source.reader
    return name in READERS.built_in and issubclass(READERS.load(name), ShardReader)


def unpack_shards(
    readings: Mapping[str, Reading], chosen: ColumnSettings, folder: Path
) -> tuple[dict[str, CaptionColumns], list[str]]:
    """Each shard's captions, with the paths of their images below `folder`; and all those paths."""
    found, everything = {}, set()
    for name, reading in readings.items():
        paths = _unpacked(reading, chosen, folder)
        files = [paths.get(str(row), "") for row in reading.rows]
        images = reading.columns["image_id"]
        if reading.source.columns["image_id"] == ROW:
            images = [Path(own).stem or f"{name}/{i}" for own, i in zip(files, images, strict=True)]
        found[name] = reading.columns | {"image_id": images, "file": files}
        everything |= set(paths.values())
    # Shards may each number their images from the start.
    owners: dict[str, str] = {}
    by_shard = (dict(zip(own["image_id"], own["file"], strict=True)) for own in found.values())
    if any(owners.setdefault(i, file) != file for own in by_shard for i, file in own.items()):
        for name, own in found.items():
            own["image_id"] = [f"{name}/{image}" for image in own["image_id"]]
    return found, sorted(everything)


def _unpacked(reading: Reading, chosen: ColumnSettings, folder: Path) -> dict[str, str]:
    shard = Path(reading.source.path)
    status = shard.stat()
    state = fingerprint(str(shard), status.st_size, status.st_mtime_ns, chosen.file)
    index = folder / f"{state}.json"
    if index.exists():
        paths = read_record(index, _UNPACKED)["files"]
        if all((folder / path).is_file() for path in paths.values()):
            return paths
    log.info("Copying the images of %s to %s", shard, folder)
    images = READERS.load(reading.source.reader)().images(open_file(shard, DATA, chosen))
    paths = {str(row): _store(name, data, folder) for row, name, data in images}
    write_record(index, {"files": paths}, _UNPACKED)
    return paths


def _store(name: str, data: bytes, folder: Path) -> str:
    """An image is named by its digest and the letters of its own name, so it stays in `folder`."""
    digest = hashlib.sha256(data).hexdigest()[:16]
    plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name.rpartition("/")[2])[-100:]
    path = folder / digest[:2] / (f"{digest}-{plain}" if is_image(plain) else f"{digest}.jpg")
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.is_file() or path.stat().st_size != len(data):
            partial.write_bytes(data)
            partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise InputError(f"cannot copy an image to {folder}: {error.strerror}") from error
    return path.relative_to(folder).as_posix()
