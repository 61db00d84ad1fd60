"""Find the captions, photographs and official split of a data set from what its folder holds."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from capstudy.data.caption_files import (
    NoCaptionsError,
    documents_among,
    of_unknown_kind,
    recognised,
    well_known,
)
from capstudy.data.folders import list_files, split_listed_in
from capstudy.data.ids import is_image, match_ids
from capstudy.data.needs import EVERYTHING, DataNeeds
from capstudy.data.readers.captions import read_captions
from capstudy.data.readers.reading import CaptionColumns, OtherIds, Reading, merged_ids, total
from capstudy.data.readers.roles import DATA
from capstudy.data.settings import DataSettings
from capstudy.data.shards import is_shard, unpack_shards
from capstudy.errors import InputError
from capstudy.store.paths import portable

log = logging.getLogger(__name__)

_FLICKR8K_CN = re.compile(r"flickr8k[a-z]+\.captions?\.txt")


@dataclass(frozen=True)
class Layout:
    """What a data set's folder holds. Paths start from `root`, or for images from `image_root`."""

    root: Path
    captions: Mapping[str, CaptionColumns]
    image_files: Sequence[str]
    id_lists: Mapping[str, str]
    documents: Sequence[str]
    # The header of the column of ids, and the other columns that could have served as ids.
    id_column: str = ""
    other_ids: OtherIds = field(default_factory=dict)
    unpacked: Path | None = None
    # The files that were not opened, because of their suffix.
    unopened: Sequence[str] = ()

    @property
    def image_root(self) -> Path:
        return self.unpacked or self.root


def find_layout(data: DataSettings, unpacked: Path, needs: DataNeeds = EVERYTHING) -> Layout:
    """Find and read a data set's caption files, and list its photographs and lists of ids.

    `unpacked` is the folder for images that have to be copied out of shards. The layout has no
    captions, or no photographs, if the data has none.
    """
    if data.path is None:
        images, unopened = _image_files(Path.cwd(), [], data)
        return Layout(Path.cwd(), {}, images, {}, [], unopened=unopened)
    given = Path(data.path).expanduser()
    if not given.exists():
        raise InputError(f"{given} does not exist; give the folder that holds '{data.name}'")
    named = [data.captions] if isinstance(data.captions, str) else list(data.captions or [])
    root = given.resolve()
    if not given.is_dir():
        root, named = given.parent.resolve(), named or [given.name]
        if root.name == "annotations" and not (data.photographs or data.captions):
            root, named = root.parent, [f"annotations/{given.name}"]

    # A single caption file may lie anywhere, such as among downloads. The folder around it is
    # searched only if the study needs what may be there.
    is_alone = not given.is_dir() and root == given.parent.resolve()
    is_searched = not is_alone or bool(needs.photographs or needs.has_rounds or needs.training)
    results = {Path(file.path).expanduser().resolve() for file in needs.results}
    files = list_files(root, descends=is_searched)
    files = [file for file in files if is_searched or not is_image(file)]
    files = [file for file in files if is_image(file) or (root / file).resolve() not in results]
    documents = documents_among(files)
    images, unopened = _image_files(root, files, data)
    try:
        readings = {
            file: read_captions(root / file, DATA, data.columns, data.reader)
            for file in named or well_known(root, documents, data.name)
        } or recognised(root, files, DATA, data.columns, data.reader)
    except NoCaptionsError:
        return Layout(root, {}, images, {}, documents, unopened=unopened)
    sources = [reading.source for reading in readings.values()]
    are_shards = all(map(is_shard, readings.values()))
    for source in [total(sources)] if are_shards and sources[1:] else sources:
        log.info("Read %s", replace(source, path=portable(source.path)))

    id_lists: dict[str, str] = {}
    is_chinese = any(_FLICKR8K_CN.fullmatch(Path(file).name) for file in readings)
    for file in sorted(documents, key=len):
        # Flickr8k-CN's lists are flickr8ktrain.txt and its like.
        name = file.replace("flickr8k", "") if is_chinese else file
        if file not in readings and (split := split_listed_in(file) or split_listed_in(name)):
            id_lists.setdefault(split, file)

    if are_shards and not _are_loose(readings, images):
        captions, images = unpack_shards(readings, data.columns, unpacked)
        return Layout(root, captions, images, id_lists, documents, unpacked=unpacked.resolve())
    captions = {file: reading.columns for file, reading in readings.items()}
    ids = sources[0].columns["image_id"], merged_ids(readings.values())
    return Layout(root, captions, images, id_lists, documents, *ids, unopened=unopened)


def _image_files(
    root: Path, files: Sequence[str], data: DataSettings
) -> tuple[list[str], list[str]]:
    """Return the photographs, and the files among them that are of an unknown kind."""
    if data.photographs:
        folder = root / Path(data.photographs).expanduser()
        prefix = Path(os.path.relpath(folder, root)).as_posix()
        files = [f"{prefix}/{file}".removeprefix("./") for file in list_files(folder)]
    return [file for file in files if is_image(file)], of_unknown_kind(files)


def _are_loose(readings: Mapping[str, Reading], images: Sequence[str]) -> bool:
    """Whether the shards' images also lie in the folder as files. If so, the files are used."""
    names = {name for reading in readings.values() for name in reading.columns.get("file", [])}
    names = names or {name for reading in readings.values() for name in reading.columns["image_id"]}
    return bool(images) and 2 * len(match_ids(names, images)) > len(names)
