"""Which files of a folder hold its captions."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from capstudy.data.folders import is_note, split_of_file
from capstudy.data.readers.captions import read_captions
from capstudy.data.readers.layouts.sidecars import sidecars
from capstudy.data.readers.reading import Reading
from capstudy.data.readers.roles import Role
from capstudy.data.readers.table import UnrecognisedError
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

_SHARDS = (".parquet", ".tar", ".tar.gz", ".tgz")
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".token", ".xlsx", *_SHARDS)
_COCO = re.compile(r"captions_(?:train|val)(\d{4})\.json")
# These come with other files that also read as captions, such as Flickr8k's lemmas.
_WELL_KNOWN = [
    re.compile(r"flickr_?8k\.token\.txt|results_20130124\.token", re.IGNORECASE),
    re.compile(r"metadata\.(jsonl|csv|parquet)"),
]
# These layouts are often made from a folder's own captions, or hold a system's answers.
_SECONDARY = {"pandas", "llava", "llava-answers", "lmms-eval", "vlmevalkit", "webdataset"}
_DEEPEST_CAPTION_FILE = 2
_MOST_CANDIDATES = 30


def documents_among(files: Sequence[str]) -> list[str]:
    return [
        file
        for file in files
        if file.lower().endswith(_SUFFIXES) and file.count("/") <= _DEEPEST_CAPTION_FILE
    ]


def well_known(root: Path, documents: Sequence[str], name: str) -> list[str]:
    """The caption files of a data set that is known by their names."""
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
    """The one set of files that reads as captions; or `.`, if they lie beside each image."""
    beside = sidecars(files)
    # img2dataset leaves 00000.parquet and 00000_stats.json beside 00000.tar or 00000/.
    shards = {file.removesuffix(".tar") for file in files if file.endswith(".tar")}
    shards |= {file.rpartition("/")[0] for file in beside}
    present, only_text = set(files), bool(files) and all(own.endswith(".txt") for own in files)
    skipped = {shard + end for shard in shards for end in (".parquet", "_stats.json")}
    skipped |= {file for file, image in beside.items() if image in present}
    candidates = [own for own in documents_among(files) if own not in skipped and not is_note(own)]
    # Text with no image is a stray sidecar, unless a handful of such files might hold a table.
    if len(set(map(_family, candidates))) > _MOST_CANDIDATES:
        candidates = [file for file in candidates if file not in beside]
    if len(set(map(_family, candidates))) > _MOST_CANDIDATES:
        if not only_text:
            raise _which_file(root, candidates)
        candidates = []
    found, refusals = {}, {}
    for file in candidates:
        try:
            found[file] = read_captions(root / file, role, chosen, reader)
        except UnrecognisedError as refusal:
            refusals[file] = refusal
    main = {file: own for file, own in found.items() if own.source.reader not in _SECONDARY}
    if not main and (beside or (only_text and not found)):
        main = {".": read_captions(root, role, chosen, reader)}
    if main := main or found:
        _one_set(root, list(main))
        unread = [file for file in found if file not in main]
        unread += ["the text files beside the images"] * bool(beside and "." not in main)
        if unread:
            message = (
                "%s: the captions are read from %s, not from %s; `captions` under `data` chooses"
            )
            log.warning(message, root, first_few(main), first_few(unread))
        return main
    if refusals:
        raise refusals[min(refusals, key=lambda file: "caption" not in file.lower())]
    raise InputError(
        f"{root} holds no caption file; put a table of image and caption in it, "
        "or set `captions` under `data`"
    )


def _family(file: str) -> str:
    """Shards of one table differ only in their numbers, and in a hash that Hugging Face may add."""
    return re.sub(r"-[0-9a-f]{16}\b|\d+", "", file) if file.endswith(_SHARDS) else file


def _one_set(root: Path, files: list[str]) -> list[str]:
    """Several caption files belong together only as shards, or if each is named after a split."""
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
