"""The files of a data set's folder, and what their names say."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from capstudy.data.ids import is_image, match_ids, possibly_named
from capstudy.errors import InputError, first_few
from capstudy.store.paths import DATA_FOLDER, EXPORTS, JUDGMENTS, RESULTS

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_NOTES = re.compile(r"readme|licen[cs]e|requirements|dataset_infos?\.json", re.IGNORECASE)
_ID_LIST = re.compile(r"(?:flickr_?\d+k\.)?(train|dev|val|test)(?:images)?\.txt", re.IGNORECASE)
_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
    "restval": "restval",
}


def is_note(path: str) -> bool:
    return _NOTES.match(path.rpartition("/")[2]) is not None


def split_named(name: str) -> str | None:
    """Return our name for a split that others spell as `Validation`, `dev` or `val2014`, say."""
    return _SPLIT_NAMES.get(name.lower().rstrip("0123456789"))


def split_of_file(path: str) -> str | None:
    """The split in a file's name or folder, as in captions_val2014.json or val/metadata.jsonl."""
    for part in reversed(PurePosixPath(path).parts[-2:]):
        named = {split_named(word) for word in re.split(r"[\W_]+", part)} - {None}
        if len(named) == 1:
            return named.pop()
    return None


def split_listed_in(path: str) -> str | None:
    """The split whose images a file with this name lists, as Flickr's test.txt does."""
    match = _ID_LIST.fullmatch(path.rpartition("/")[2])
    return split_named(match[1]) if match else None


def list_files(folder: Path, descends: bool = True) -> list[str]:
    """List the files below a folder, as sorted relative paths.

    Links are followed. Hidden files and the clutter that operating systems leave are skipped. So
    are the folders that capstudy writes, whose numbered thumbnails could pass for photographs.
    """
    files = []
    seen = {written.resolve() for written in _written_folders()} - {folder.resolve()}
    waiting = [""]
    for prefix in waiting:
        here = folder / prefix
        if (real := here.resolve()) in seen or (prefix and real in folder.resolve().parents):
            continue
        seen.add(real)
        try:
            with os.scandir(here) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            if prefix and isinstance(error, PermissionError):  # such as a disk's lost+found
                continue
            raise InputError(f"cannot list {here}: {error.strerror}; check the path") from error
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name.lower() in _CLUTTER:
                continue
            # Path's tests treat a loop of links as a missing file, whereas DirEntry's tests raise
            # an error.
            target = Path(entry.path) if entry.is_symlink() else entry
            if target.is_file():
                files.append(prefix + entry.name)
            elif descends and target.is_dir():
                waiting.append(f"{prefix}{entry.name}/")
    return sorted(files)


def _written_folders() -> list[Path]:
    return [RESULTS, JUDGMENTS, EXPORTS] if DATA_FOLDER.is_dir() else []


def image_files(folder: Path, images: Sequence[str]) -> list[Path]:
    """Find each image's file, at any depth, by its name, its stem or COCO's number."""
    files = list_files(folder)
    names = [name for name in files if is_image(name)]
    found = match_ids(images, names)
    if absent := [image for image in images if image not in found]:
        if rivals := sorted(possibly_named(absent[:1], names)):
            raise InputError(
                f"In {folder}, image {absent[0]} has no file of its own: it could be "
                f"{first_few(rivals)}. Name a folder that holds each image once."
            )
        stems = {PurePosixPath(image).stem for image in absent}
        if others := [f for f in files if PurePosixPath(f).stem in stems and not is_image(f)]:
            raise InputError(
                f"In {folder}, {len(absent):,} of the {len(images):,} images have no photograph, "
                f"and {first_few(others, 3)} were passed over for their suffix. Give JPEG or PNG."
            )
        raise InputError(
            f"{folder} has no file for {len(absent):,} of the {len(images):,} images: "
            f"{first_few(absent)}. It holds {first_few(names, 3) or 'no images'}."
        )
    return [folder / found[image] for image in images]
