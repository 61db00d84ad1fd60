"""A WebDataset shard: a tar file in which the members of a sample share a name up to its dot."""

import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from capstudy.data import limits
from capstudy.data.ids import is_image
from capstudy.data.readers.decoding import storable
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.samples import TEXT_SUFFIXES, sample_field, table_of_samples
from capstudy.data.readers.table import Table
from capstudy.errors import InputError


def is_webdataset(file: InputFile) -> bool:
    could_be = file.head[257:262] == b"ustar" or file.head.startswith(b"\x1f\x8b")
    try:
        return could_be and file.path.is_file() and tarfile.is_tarfile(file.path)
    except (EOFError, zlib.error):
        return False


def parse_webdataset(file: InputFile) -> Table:
    samples: dict[str, dict[str, Any]] = {}
    size = 0
    for key, suffix, data in _members(
        file, lambda extension: extension in (*TEXT_SUFFIXES, "json")
    ):
        sample = samples.setdefault(key, {"key": key})
        if data is not None:
            size += len(data)
            limits.check_limit(file.path, size, limits.FILE_BYTES, "bytes of text")
            field = sample_field(suffix, data, file.path / f"{key}.{suffix}")
        else:
            field = {"file": f"{key}.{suffix}"} if is_image(f"_.{suffix}") else {}
        if field.keys() & sample.keys():
            raise InputError(
                f"{file.path}: the sample {key} has two images or two texts; keep one of each"
            )
        sample |= field
    table = table_of_samples(file, samples, "webdataset")
    return replace(table, defaults={**table.defaults, "image_id": "key"})


def webdataset_images(file: InputFile) -> Iterator[tuple[int, str, bytes]]:
    """Yield each image's row in the table, its name and its bytes."""
    rows: dict[str, int] = {}
    for key, suffix, data in _members(file, lambda extension: is_image(f"_.{extension}")):
        row = rows.setdefault(key, len(rows))
        if data is not None:
            yield row, f"{key}.{suffix}", data


def _members(
    file: InputFile, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, str, bytes | None]]:
    """Yield each plain file's key, suffix and, if it is wanted, bytes. Links are not followed."""
    try:
        with tarfile.open(file.path) as archive:
            for count, member in enumerate(archive):
                limits.check_limit(file.path, count, limits.ROWS, "members")
                folder, slash, name = storable(member.name).removeprefix("./").rpartition("/")
                stem, _, suffix = name.partition(".")
                if member.isfile() and stem and suffix:
                    limits.check_limit(file.path, member.size, limits.FILE_BYTES, "bytes a member")
                    stream = archive.extractfile(member) if is_wanted(suffix.lower()) else None
                    yield folder + slash + stem, suffix.lower(), stream.read() if stream else None
            # tarfile takes a damaged or missing header for the end of the archive.
            assert archive.fileobj is not None
            archive.fileobj.seek(archive.offset)
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("it has no end")
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{file.path} is damaged or cut short ({error}); copy it again") from error
