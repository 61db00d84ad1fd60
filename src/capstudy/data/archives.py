"""Fetching a zip archive so that it survives a dropped connection, and unpacking it safely."""

import hashlib
import shutil
import time
import zlib
from fnmatch import fnmatch
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from zipfile import BadZipFile, ZipFile

from pydantic import Field, PositiveInt

from capstudy.errors import InputError
from capstudy.settings import Settings
from capstudy.store.progress import progress

_BLOCK = 1 << 20
# How many tries in a row may bring no new bytes, and the seconds to wait after the first such try.
_TRIES, PAUSE = 5, 2.0
_REMEDY = "Or point at a copy of your own: --config data=PATH"


class Archive(Settings):
    url: Annotated[str, Field(pattern=r"^(https?|file)://.*/[\w.-]+$")]
    size: PositiveInt
    checksum: Annotated[str, Field(pattern=r"^(md5|sha256):[0-9a-f]+$")]
    # A glob pattern for the members to unpack.
    only: str = "*"

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def download(archive: Archive, path: Path) -> None:
    """Download an archive to `path`, and verify its checksum.

    The bytes gather in `<path>.partial`, so that a later call can resume the download.
    """
    partial = path.with_name(f"{path.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    _need_room(partial.parent, archive.size - partial.stat().st_size, archive.name)
    most, failures = partial.stat().st_size, 0
    while partial.stat().st_size < archive.size:
        reason = _fetch_rest(archive, partial)
        failures = 0 if partial.stat().st_size > most else failures + 1
        most = max(most, partial.stat().st_size)
        if failures == _TRIES:
            raise InputError(
                f"{archive.url} could not be fetched ({reason}).\nRun again to resume. {_REMEDY}"
            )
        time.sleep(PAUSE * failures)
    algorithm, _, expected = archive.checksum.partition(":")
    with partial.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    if found.hexdigest() != expected:
        partial.unlink()
        raise InputError(
            f"{archive.url} is not the file that config/downloads.yaml describes: its {algorithm} "
            f"is {found.hexdigest()}.\nRun again to fetch it afresh. {_REMEDY}"
        )
    partial.replace(path)


def _fetch_rest(archive: Archive, partial: Path) -> str:
    """Append the bytes that one connection delivers, and return why the connection ended."""
    start = partial.stat().st_size
    try:
        with urlopen(
            Request(archive.url, headers={"Range": f"bytes={start}-"}), timeout=60
        ) as reply:
            # A server that does not support ranges sends the file from its start.
            start = start if reply.status == HTTPStatus.PARTIAL_CONTENT else 0
            length = reply.headers.get("Content-Length", "")
            if length.isdecimal() and start + int(length) != archive.size:
                raise InputError(
                    f"{archive.url} has {start + int(length):,} bytes, but config/downloads.yaml "
                    f"says {archive.size:,}.\nCorrect the address there. {_REMEDY}"
                )
            with partial.open("ab" if start else "wb") as file:
                blocks = iter(lambda: reply.read(min(_BLOCK, archive.size - file.tell())), b"")
                file.writelines(
                    progress(blocks, -(-(archive.size - start) // _BLOCK), f"{archive.name}, MiB")
                )
    except HTTPError as error:
        error.close()
        return str(error)
    except (OSError, HTTPException) as error:
        return str(error)
    return "the connection closed early"


def unpack(archive: Archive, path: Path, folder: Path) -> None:
    """Unpack the archive's wanted members into `folder`.

    The archive is refused if a member's path leads outside `folder`. Links become plain files.
    """
    try:
        with ZipFile(path) as packed:
            for name in packed.namelist():
                place = PurePosixPath(name.replace("\\", "/"))
                if place.is_absolute() or ".." in place.parts:
                    raise InputError(
                        f"{path} would write outside its folder, to {name!r:.80}. Do not use it."
                    )
            members = [
                member for member in packed.infolist() if fnmatch(member.filename, archive.only)
            ]
            if not members:
                raise InputError(f"{path} holds no {archive.only}. Check config/downloads.yaml.")
            folder.mkdir(parents=True, exist_ok=True)
            _need_room(folder, sum(member.file_size for member in members), path.name)
            for member in progress(members, len(members), "Files"):
                packed.extract(member, folder)
    except (BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). Delete it and run again.") from None


def _need_room(folder: Path, size: int, name: str) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise InputError(
            f"{name} needs {size / 1e9:.1f} GB, but {folder} has {free / 1e9:.1f} GB free."
        )
