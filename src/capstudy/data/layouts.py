"""Find the captions, photographs and official split of a data set from what its folder holds."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from capstudy.data.folders import list_files
from capstudy.data.ids import is_image
from capstudy.data.readers.captions import read_caption_columns
from capstudy.data.readers.cells import CaptionColumns
from capstudy.data.readers.table import UnrecognisedError
from capstudy.data.settings import DataSettings
from capstudy.errors import InputError, first_few

_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
    "restval": "restval",
}
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".token", ".parquet", ".xlsx")
_NOTES = re.compile(r"readme|licen[cs]e|requirements|dataset_infos?\.json", re.IGNORECASE)
_COCO = re.compile(r"captions_(?:train|val)(\d{4})\.json")
# These come with other files that also read as captions, such as Flickr8k's lemmas.
_WELL_KNOWN = [
    re.compile(r"flickr_?8k\.token\.txt|results_20130124\.token", re.IGNORECASE),
    re.compile(r"metadata\.(jsonl|csv|parquet)"),
]
_ID_LIST = re.compile(r"(?:flickr_?\d+k\.)?(train|dev|val|test)(?:images)?\.txt", re.IGNORECASE)
_DEEPEST_CAPTION_FILE = 2
_MOST_CANDIDATES = 30


@dataclass(frozen=True)
class Layout:
    """What a data set's folder holds. All paths start from `root`."""

    root: Path
    captions: Mapping[str, CaptionColumns]
    image_files: Sequence[str]
    id_lists: Mapping[str, str]
    documents: Sequence[str]


def split_named(name: str) -> str | None:
    """Our name for a split as others spell it: `Validation`, `dev`, `val2014`."""
    return _SPLIT_NAMES.get(name.lower().rstrip("0123456789"))


def split_of_file(path: str) -> str | None:
    """The split in a file's name or folder, as in captions_val2014.json or val/metadata.jsonl."""
    for part in reversed(PurePosixPath(path).parts[-2:]):
        named = {split_named(word) for word in re.split(r"[\W_]+", part)} - {None}
        if len(named) == 1:
            return named.pop()
    return None


def find_layout(data: DataSettings) -> Layout:
    if data.path is None:
        raise InputError(f"no folder is given for '{data.name}'; pass --config data=PATH")
    given = Path(data.path).expanduser()
    if not given.exists():
        raise InputError(f"{given} does not exist; give the folder that holds '{data.name}'")
    named = [data.captions] if isinstance(data.captions, str) else list(data.captions or [])
    root = given.resolve()
    if not given.is_dir():
        root, named = given.parent.resolve(), named or [given.name]
        if root.name == "annotations" and not (data.photographs or data.captions):
            root, named = root.parent, [f"annotations/{given.name}"]

    files = list_files(root)
    documents = [
        file
        for file in files
        if file.lower().endswith(_SUFFIXES) and file.count("/") <= _DEEPEST_CAPTION_FILE
    ]
    captions = {
        file: read_caption_columns(root / file, data.columns, data.reader)
        for file in named or _well_known(root, documents, data.name)
    } or _recognised(root, documents, data)
    id_lists: dict[str, str] = {}
    for file in sorted(documents, key=len):
        if file not in captions and (match := _ID_LIST.fullmatch(_name(file))):
            id_lists.setdefault(_SPLIT_NAMES[match[1].lower()], file)
    return Layout(root, captions, _image_files(root, files, data), id_lists, documents)


def _well_known(root: Path, documents: Sequence[str], name: str) -> list[str]:
    years: dict[str, list[str]] = {}
    for file in documents:
        if match := _COCO.fullmatch(_name(file)):
            years.setdefault(match[1], []).append(file)
    if years:
        wanted = [year for year in years if year in name] or list(years)
        if len(wanted) > 1:
            raise InputError(
                f"{root} holds COCO {' and '.join(wanted)}; "
                f"put the year in `name` under `data`, as in coco{wanted[0]}"
            )
        return _one_set(root, years[wanted[0]])
    for pattern in _WELL_KNOWN:
        if found := [file for file in documents if pattern.fullmatch(_name(file))]:
            return found if _name(found[0]).startswith("metadata") else _one_set(root, found)
    return []


def _recognised(
    root: Path, documents: Sequence[str], data: DataSettings
) -> dict[str, CaptionColumns]:
    candidates = [file for file in documents if not _NOTES.match(_name(file))]
    if len(candidates) > _MOST_CANDIDATES:
        raise _which_file(root, candidates)
    found, refusals = {}, {}
    for file in candidates:
        try:
            found[file] = read_caption_columns(root / file, data.columns, data.reader)
        except UnrecognisedError as refusal:
            refusals[file] = refusal
    if found:
        _one_set(root, list(found))
        return found
    if refusals:
        raise refusals[min(refusals, key=lambda file: "caption" not in file.lower())]
    raise InputError(
        f"{root} holds no caption file; put a table of image and caption in it, "
        "or set `captions` under `data`"
    )


def _one_set(root: Path, files: list[str]) -> list[str]:
    """Several caption files belong together only if each is named after a different split."""
    splits = {split_of_file(file) for file in files}
    if len(files) > 1 and (None in splits or len(splits) < len(files)):
        raise _which_file(root, files)
    return files


def _which_file(root: Path, files: Sequence[str]) -> InputError:
    return InputError(
        f"{root}: any of {first_few(files)} could hold the captions; "
        "give one as the path, or set `captions` under `data`"
    )


def _image_files(root: Path, files: Sequence[str], data: DataSettings) -> list[str]:
    folder = root
    if data.photographs:
        folder = root / Path(data.photographs).expanduser()
        prefix = Path(os.path.relpath(folder, root)).as_posix()
        files = [f"{prefix}/{file}".removeprefix("./") for file in list_files(folder)]
    images = [file for file in files if is_image(file)]
    if not images:
        raise InputError(
            f"{folder} holds no photographs; unpack them there, or set `photographs` under `data`"
        )
    return images


def _name(path: str) -> str:
    return path.rpartition("/")[2]
