"""Files of named arrays: .npz, safetensors and HDF5. They are read row by row, with no pickle."""

import json
import math
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from capstudy.data.readers.table import cell_text
from capstudy.errors import InputError, first_few
from capstudy.features.given.source import ID_NAMES, VALUE_NAMES, Features, Source, reading

# In the HDF5 files of Cornia et al.'s Meshed-Memory Transformer, image 42 is under 42_features.
_SUFFIX = "_features"


class Container(Protocol):
    names: list[str]

    def whole(self, name: str) -> NDArray[Any]: ...

    def length(self, name: str) -> int: ...

    def rows(self, name: str) -> Iterator[NDArray[Any]]: ...


class _Npz:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.names = [name.removesuffix(".npy") for name in archive.namelist()]

    def whole(self, name: str) -> NDArray[Any]:
        with self._archive.open(f"{name}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def length(self, name: str) -> int:
        with self._archive.open(f"{name}.npy") as file:
            return _header(file)[0][0]

    def rows(self, name: str) -> Iterator[NDArray[Any]]:
        """Yield an array's rows one by one. `numpy.load` would read them all at once."""
        with self._archive.open(f"{name}.npy") as file:
            (count, *shape), is_by_columns, dtype = _header(file)
            if is_by_columns or dtype.hasobject:
                yield from self.whole(name)
                return
            for _ in range(count):
                data = file.read(math.prod(shape) * dtype.itemsize)
                yield np.frombuffer(data, dtype).reshape(shape)


def _header(file: Any) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)


class _Safetensors:
    """Tensors cannot hold text, so the ids may be a JSON list in the metadata."""

    def __init__(self, file: Any) -> None:
        self._file, metadata = file, file.metadata() or {}
        self._texts = {name: metadata[name] for name in ID_NAMES if name in metadata}
        self.names = [*file.keys(), *self._texts]

    def whole(self, name: str) -> NDArray[Any]:
        is_text = name in self._texts
        return np.array(json.loads(self._texts[name])) if is_text else self._file.get_tensor(name)

    def length(self, name: str) -> int:
        return self._file.get_slice(name).get_shape()[0]

    def rows(self, name: str) -> Iterator[NDArray[Any]]:
        tensor = self._file.get_slice(name)
        return (tensor[row : row + 1][0] for row in range(self.length(name)))


class _Hdf5:
    def __init__(self, file: Any) -> None:
        self._file, self.names = file, list(file)

    def whole(self, name: str) -> NDArray[Any]:
        return self._file[name][()]

    def length(self, name: str) -> int:
        return len(self._file[name])

    def rows(self, name: str) -> Iterator[NDArray[Any]]:
        return iter(self._file[name])


@contextmanager
def open_container(path: Path) -> Iterator[Container]:
    with reading(path, zipfile.BadZipFile, SafetensorError):
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive:
                yield _Npz(archive)
        elif path.suffix.lower() == ".safetensors":
            with safe_open(path, "numpy") as tensors:
                yield _Safetensors(tensors)
        else:
            import h5py

            with h5py.File(path) as file:
                yield _Hdf5(file)


class NamedArrays(Source):
    """A file with `ids` and a row of `features` for each, or with an array named for each image."""

    def __init__(self, path: Path) -> None:
        self.files, self._path = [path], path
        with open_container(path) as file:
            names = file.names
        self._ids = next((name for name in ID_NAMES if name in names), None)
        self._stacks = [name for name in VALUE_NAMES if name in names]
        self._keys = [name for name in names if name.endswith(_SUFFIX)] or names
        if bool(self._ids) != bool(self._stacks) or not names:
            raise InputError(
                f"{path} holds {first_few(names) or 'no arrays'}. It needs both `ids` and "
                "`features`, or else an array named for each image."
            )

    def ids(self) -> list[str]:
        if not self._ids:
            return [key.removesuffix(_SUFFIX) for key in self._keys]
        with open_container(self._path) as file:
            ids = file.whole(self._ids).ravel().tolist()
            for name in (name for name in self._stacks if file.length(name) != len(ids)):
                raise InputError(
                    f"{self._path} has {len(ids):,} ids, but {file.length(name):,} rows of {name}."
                )
            return [cell_text(each.decode() if isinstance(each, bytes) else each) for each in ids]

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        with open_container(self._path) as file:
            if not self._ids:
                yield from ((at, Features.of([file.whole(self._keys[at])])) for at in wanted)
                return
            for position, arrays in enumerate(zip(*map(file.rows, self._stacks), strict=True)):
                if position in wanted:
                    yield position, Features.of(arrays)
