"""Opens the source that a backbone's settings name."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from capstudy.data.folders import list_files
from capstudy.errors import InputError, first_few
from capstudy.features.given.containers import NamedArrays, open_container
from capstudy.features.given.folders import ArrayFiles
from capstudy.features.given.objects import ObjectLabels
from capstudy.features.given.source import ID_NAMES, Features, Source
from capstudy.features.given.tables import BottomUp, ParquetFeatures
from capstudy.features.settings import BackboneSettings

# Each kind of file that holds many images, by a pattern for the end of its name.
_READERS = {
    r"\.(npz|safetensors|h5|hdf5)$": NamedArrays,
    r"\.parquet$": ParquetFeatures,
    r"\.tsv(\.\d+)?$": BottomUp,
}
_KINDS = "an .npz, safetensors, HDF5, Parquet or bottom-up TSV file, or a folder of .npy or .npz"


class _Shards(Source):
    """Several files, each with some of the images."""

    def __init__(self, shards: Sequence[Source]) -> None:
        self._shards, self.files = shards, [file for shard in shards for file in shard.files]
        self._ids: list[list[str]] = []

    def region_shape(self) -> tuple[int, ...] | None:
        return self._shards[0].region_shape()

    def ids(self) -> list[str]:
        self._ids = self._ids or [shard.ids() for shard in self._shards]
        return [image for ids in self._ids for image in ids]

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        start, _ = 0, self.ids()
        for shard, ids in zip(self._shards, self._ids, strict=True):
            here = {at for at in range(len(ids)) if start + at in wanted}
            yield from (
                (start + at, features) for at, features in (shard.read(here) if here else ())
            )
            start += len(ids)


def open_source(backbone: BackboneSettings, root: str) -> Source:
    """Open a backbone's files. `root` is the data's folder."""
    path = Path(backbone.path or root).expanduser()
    if backbone.source == "objects":
        return ObjectLabels(path)
    # ImageCaptioning.pytorch keeps the vectors in NAME_fc, and the regions in NAME_att.
    folders = [each for each in (path, Path(f"{path}_fc"), Path(f"{path}_att")) if each.is_dir()]
    if not (folders or path.is_file()):
        raise InputError(f"backbone.path: {path} does not exist.")
    folders = [path] if path.is_dir() else folders
    files = (
        [path] if path.is_file() else [each / name for each in folders for name in list_files(each)]
    )
    arrays = [file for file in files if file.suffix in (".npy", ".npz") and not path.is_file()]
    if arrays and not _has_ids(arrays[0]):
        return ArrayFiles(arrays)
    shards = [
        reader(file)
        for file in files
        for pattern, reader in _READERS.items()
        if re.search(pattern, file.name.lower())
    ]
    if not shards:
        found = first_few(dict.fromkeys(file.suffix or file.name for file in files)) or "nothing"
        raise InputError(
            f"backbone.path: {path} holds {found}. Give {_KINDS} files that are named for their "
            "images. A pickle, such as a .pt or .pkl file, is not loaded, because it can run code."
        )
    return _Shards(shards) if shards[1:] else shards[0]


def _has_ids(file: Path) -> bool:
    """Whether a file of arrays holds many images, and is not named for one."""
    if file.suffix != ".npz":
        return False
    with open_container(file) as container:
        return any(name in container.names and container.whole(name).size > 1 for name in ID_NAMES)
