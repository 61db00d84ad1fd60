"""Copies the images out of a data set's shards, one at a time, into files that jobs can open."""

import hashlib
import logging
import re
import uuid
from collections.abc import Mapping
from pathlib import Path

from capstudy.data.ids import is_image
from capstudy.data.readers.arrow import ROW, arrow_images
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.reading import CaptionColumns, Reading
from capstudy.data.readers.webdataset import webdataset_images
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record

log = logging.getLogger(__name__)

# files: {row: the path of its image}.
_UNPACKED = Format("unpacked-shard", 1)


def is_shard(reading: Reading) -> bool:
    return reading.source.reader in ("webdataset", "parquet-images")


def unpack_shards(
    readings: Mapping[str, Reading], chosen: ColumnSettings, folder: Path
) -> tuple[dict[str, CaptionColumns], list[str]]:
    """Copy the shards' images into `folder`, and return the captions and all the images' paths.

    The captions are by shard, and their column `file` holds each image's path below `folder`.
    """
    found, everything = {}, set()
    for name, reading in readings.items():
        paths = _unpacked(reading, chosen, folder)
        files = [paths.get(str(row), "") for row in reading.rows]
        images = reading.columns["image_id"]
        if reading.source.columns["image_id"] == ROW:
            images = [
                Path(file).stem or f"{name}/{i}" for file, i in zip(files, images, strict=True)
            ]
        found[name] = reading.columns | {"image_id": images, "file": files}
        everything |= set(paths.values())
    # Each shard may number its images from the start. If ids clash, prefix every id with its
    # shard's name.
    owners: dict[str, str] = {}
    by_shard = (
        dict(zip(columns["image_id"], columns["file"], strict=True)) for columns in found.values()
    )
    if any(
        owners.setdefault(i, file) != file for file_of in by_shard for i, file in file_of.items()
    ):
        for name, columns in found.items():
            columns["image_id"] = [f"{name}/{image}" for image in columns["image_id"]]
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
    is_tar = reading.source.reader == "webdataset"
    images = webdataset_images(InputFile(shard)) if is_tar else arrow_images(shard, chosen.file)
    paths = {str(row): _store(name, data, folder) for row, name, data in images}
    write_record(index, {"files": paths}, _UNPACKED)
    return paths


def _store(name: str, data: bytes, folder: Path) -> str:
    """Write an image below `folder`, and return its relative path.

    The file is named by the image's digest and the safe characters of its name, so that the path
    cannot lead outside `folder`.
    """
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
