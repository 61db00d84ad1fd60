"""Which files of a folder hold its captions."""

import logging
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from capstudy.data.folders import is_note, split_of_file
from capstudy.data.ids import is_image
from capstudy.data.readers.captions import read_captions
from capstudy.data.readers.decoding import UnrecognisedError, read_bytes
from capstudy.data.readers.json_text import is_json
from capstudy.data.readers.reading import Reading
from capstudy.data.readers.roles import Role
from capstudy.data.readers.sidecars import sidecars
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

_ARCHIVES = (".tar", ".tar.gz", ".tgz")
_COLUMNAR = (".parquet", ".arrow", ".feather")
_SUFFIXES = (
    *(".json", ".jsonl", ".jsonlines", ".ndjson", ".csv", ".tsv", ".txt", ".token", ".xlsx"),
    *_COLUMNAR,
)
_COCO = re.compile(r"captions_(?:train|val)(\d{4})\.json")
# Caption files that are known by name. They come with other files that also read as captions, such
# as Flickr8k's lemmas.
_WELL_KNOWN = [
    re.compile(r"flickr_?8k\.token\.txt|results_20130124\.token", re.IGNORECASE),
    re.compile(r"metadata\.(jsonl|csv|parquet)"),
]
# What Hugging Face's `save_to_disk` and its cache leave beside the shards `data-*.arrow`.
_BESIDE_ARROW = re.compile(
    r"(.*/)?(state\.json|dataset_dict\.json|cache-\w+\.arrow|indices\.arrow)"
)
_DEEPEST_CAPTION_FILE = 2
_MOST_CANDIDATES = 30


class NoCaptionsError(InputError):
    """A folder has no file that could hold captions."""


def documents_among(files: Sequence[str]) -> list[str]:
    return [
        file
        for file in files
        if file.lower().endswith(_SUFFIXES) and file.count("/") <= _DEEPEST_CAPTION_FILE
    ]


def well_known(root: Path, documents: Sequence[str], name: str) -> list[str]:
    """Return the caption files of a data set that can be recognised by its files' names."""
    years: dict[str, list[str]] = {}
    for file in documents:
        if match := _COCO.fullmatch(Path(file).name):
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
        if found := [file for file in documents if pattern.fullmatch(file.rpartition("/")[2])]:
            return found if Path(found[0]).stem == "metadata" else _one_set(root, found)
    return []


def recognised(
    root: Path, files: Sequence[str], role: Role, chosen: ColumnSettings, reader: str | None
) -> dict[str, Reading]:
    """Read the folder's one set of caption files, and return the reading of each file.

    If each image has its own text file, there is a single reading, under the key `.`.
    """
    refusals: dict[str, UnrecognisedError] = {}

    def readable(candidates: Sequence[str]) -> dict[str, Reading]:
        found = {}
        for file in candidates:
            try:
                found[file] = read_captions(root / file, role, chosen, reader)
            except UnrecognisedError as refusal:
                refusals[file] = refusal
        return found

    beside, archives = sidecars(files), [file for file in files if file.endswith(_ARCHIVES)]
    only_text = bool(files) and all(file.endswith(".txt") for file in files)
    candidates = _candidates(files, beside, archives)
    if len(set(map(_family, candidates))) > _MOST_CANDIDATES:
        if not only_text:
            raise _which_file(root, candidates)
        candidates = []
    tables = readable(candidates)
    used = {file: reading for file, reading in tables.items() if not reading.is_secondary}
    if not used and (beside or (only_text and not tables)):
        used = {".": read_captions(root, role, chosen, reader)}
    # Archives come last, because a folder often keeps the archive that it was unpacked from.
    if used := used or tables or readable(archives) or readable(_json_files(root, files)):
        _one_set(root, list(used))
        unread = [file for file in tables if file not in used]
        unread += ["the text files beside the images"] * bool(beside and "." not in used)
        if unread:
            message = (
                "%s: the captions are read from %s, not from %s; `captions` under `data` chooses"
            )
            log.warning(message, root, first_few(used), first_few(unread))
        return used
    if refusals:
        raise refusals[min(refusals, key=lambda file: "caption" not in file.lower())]
    raise NoCaptionsError(
        f"{root} holds no caption file{passed_over(files)}; put a table of image and caption in "
        "it, or set `captions` under `data`"
    )


def _candidates(files: Sequence[str], beside: Mapping[str, str], archives: list[str]) -> list[str]:
    """The documents that could be a table of captions."""
    # img2dataset leaves 00000.parquet and 00000_stats.json beside 00000.tar or 00000/.
    shards = {file.removesuffix(".tar") for file in archives}
    shards |= {file.rpartition("/")[0] for file in beside}
    numbered = (shard for shard in shards if shard.rpartition("/")[2].isdecimal())
    skipped = {shard + end for shard in numbered for end in (".parquet", "_stats.json")}
    # Text files with no image are stray sidecars if there are many of them. If there are only a
    # few, any of them may be a table of captions.
    strays = {file for file, image in beside.items() if not is_image(image)}
    skipped |= beside.keys() - (strays if len(strays) < _MOST_CANDIDATES // 2 else set())
    if any(file.endswith(".arrow") for file in files):
        skipped |= set(filter(_BESIDE_ARROW.fullmatch, files))
    return [file for file in documents_among(files) if file not in skipped and not is_note(file)]


def of_unknown_kind(files: Sequence[str]) -> list[str]:
    """Return the files whose suffix is that of no photograph and no caption file."""
    others = (file for file in files if not file.lower().endswith((*_SUFFIXES, *_ARCHIVES)))
    return [file for file in others if not (is_image(file) or is_note(file))]


def passed_over(files: Sequence[str]) -> str:
    """Return a remark, for a message on what a folder lacks, on the files that were not opened."""
    others = of_unknown_kind(files)
    return f" (passed over for their suffix: {first_few(others, 3)})" if others else ""


def _json_files(root: Path, files: Sequence[str]) -> list[str]:
    """Return the files that begin as JSON does, whatever their suffix."""
    near = (file for file in of_unknown_kind(files) if file.count("/") <= _DEEPEST_CAPTION_FILE)
    starts = {file: read_bytes(root / file, 64) for file in islice(near, _MOST_CANDIDATES)}
    return [file for file, start in starts.items() if is_json(start.decode("utf-8-sig", "ignore"))]


def _family(file: str) -> str:
    """Return a name that all the shards of one table share.

    Shards' names differ only in their numbers, and in a hash that Hugging Face may add.
    """
    is_shard = file.endswith((*_COLUMNAR, *_ARCHIVES))
    return re.sub(r"-[0-9a-f]{16}\b|\d+", "", file) if is_shard else file


def _one_set(root: Path, files: list[str]) -> list[str]:
    """Return the caption files if they belong together, and otherwise ask the user to choose.

    Several files belong together only if they are shards, or if each is named after a split.
    """
    families = {_family(file): split_of_file(file) for file in files}
    splits = set(families.values())
    if len(families) > 1 and (None in splits or len(splits) < len(families)):
        raise _which_file(root, files)
    return files


def _which_file(root: Path, files: Sequence[str]) -> InputError:
    return InputError(
        f"{root}: any of {first_few(files)} could hold the captions; "
        "give one as the path, or set `captions` under `data` to a file or a folder of .txt files"
    )
