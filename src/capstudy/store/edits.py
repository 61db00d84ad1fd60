"""Writing files that a person may go on to edit, such as a judge's sheet or a paper's methods.

A hidden record in the folder holds the digests of what was written, so that edits can be detected.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from capstudy.errors import InputError, first_few
from capstudy.store.atomic import atomic
from capstudy.store.damage import read_cache
from capstudy.store.fingerprint import file_digest
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record

# The field `files` holds each file's digest, by its path from the folder.
WRITTEN = Format("written-files", 1)
_RECORD = ".capstudy-written.json"


@contextmanager
def sparing_edits(folder: Path, replaces_all: bool = False) -> Iterator[Path]:
    """Yield an empty folder, whose files are copied to `folder` if the block succeeds.

    A file that the user has edited stays. If its new contents differ from what was last written,
    nothing is written and an error is raised. With `replaces_all`, the unedited files of an earlier
    call are removed even if no new file has their name.
    """
    with TemporaryDirectory() as scratch:
        yield Path(scratch)
        files = (file for file in sorted(Path(scratch).rglob("*")) if file.is_file())
        new = {file.relative_to(scratch).as_posix(): file_digest(file) for file in files}
        written = _written(folder)
        edited = {name for name, now in _edited(folder, {*new, *written}) if now != new.get(name)}
        _refuse(folder, [name for name in new if name in edited and new[name] != written.get(name)])
        for name in new.keys() - edited:
            with atomic(folder / name) as temporary:
                shutil.copyfile(Path(scratch, name), temporary)
    for name in written.keys() - new.keys() - edited if replaces_all else ():
        (folder / name).unlink(missing_ok=True)
    write_record(folder / _RECORD, {"files": new if replaces_all else written | new}, WRITTEN)


def refuse_edited(folder: Path, names: Iterable[str]) -> None:
    """Raise an error if any of these files has been edited. Call this before long work."""
    _refuse(folder, [name for name, _ in _edited(folder, names)])


def _written(folder: Path) -> dict[str, str]:
    return read_cache(folder / _RECORD, lambda path: read_record(path, WRITTEN)["files"]) or {}


def _edited(folder: Path, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and digest of each of these files that exists but is not as it was written."""
    written = _written(folder)
    for name in names:
        if (folder / name).is_file() and (now := file_digest(folder / name)) != written.get(name):
            yield name, now


def _refuse(folder: Path, names: list[str]) -> None:
    if names:
        raise InputError(
            f"Nothing was written, because {first_few((folder / name for name in names), 3)} may "
            "hold your own work. Move or delete that, and run the command again."
        )
