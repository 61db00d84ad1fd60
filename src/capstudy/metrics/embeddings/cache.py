"""Vectors that are kept on disk by the content that they encode.

Each writer adds files of its own and changes none. So jobs need no lock, even on a network file
system, and a job that is stopped loses only the part that it was working on.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from capstudy.errors import InputError
from capstudy.store.arrays import read_tensors, write_tensors
from capstudy.store.fingerprint import fingerprint

log = logging.getLogger(__name__)

Vectors: TypeAlias = NDArray[np.float32]


class Encoded(NamedTuple):
    """Unit vectors (rows, width), with one row in all or one for each token.

    A text that was read in pieces may have a shorter vector. `cut` is true for a text of which only
    the beginning was read.
    """

    vectors: Vectors
    cut: bool = False


class _Place(NamedTuple):
    part: Path
    start: int
    stop: int
    cut: bool


class VectorCache:
    """A folder of stored vectors. Each key is a fingerprint of 16 hexadecimal digits.

    Unless it `allows_cut` texts, the stored vector of a text's beginning counts as lacking.
    """

    def __init__(self, folder: Path, allows_cut: bool = True) -> None:
        self.folder, self._allows_cut = folder, allows_cut
        self._places: dict[str, _Place] = {}
        self._parts: set[Path] = set()

    def lacking(self, keys: Sequence[str]) -> set[str]:
        """The keys that no job has stored yet."""
        if not all(key in self._places for key in keys):
            for part in sorted(set(self.folder.glob("*.safetensors")) - self._parts):
                self._index(part)
        return {key for key in keys if key not in self._places}

    def add(self, keys: Sequence[str], items: Sequence[Encoded]) -> None:
        part = self.folder / f"{fingerprint(*keys)}.safetensors"
        arrays = {
            "keys": np.array([int(key, 16) for key in keys], np.uint64),
            "offsets": np.cumsum([0, *(len(item.vectors) for item in items)]),
            "cut": np.array([item.cut for item in items]),
            "vectors": np.concatenate([item.vectors for item in items]),
        }
        write_tensors(part, arrays, {}, save_file, with_checksum=True)
        self._index(part)

    def read(self, keys: Sequence[str]) -> list[Vectors]:
        by_part, found = defaultdict(set), {}
        for key in keys:
            by_part[self._places[key].part].add(key)
        for part, wanted in by_part.items():
            with safe_open(part, "np") as file:
                vectors = file.get_slice("vectors")
                for key in wanted:
                    found[key] = vectors[self._places[key].start : self._places[key].stop]
        return [found[key] for key in keys]

    def was_cut(self, key: str) -> bool:
        return self._places[key].cut

    def _index(self, part: Path) -> None:
        self._parts.add(part)
        try:
            arrays, _ = read_tensors(part, load_file)
            keys, offsets, cut = (arrays[name].tolist() for name in ("keys", "offsets", "cut"))
        except InputError:
            log.warning("%s is damaged and may be deleted. Its vectors are computed again.", part)
            return
        for row, key in enumerate(keys):
            if self._allows_cut or not cut[row]:
                self._places[f"{key:016x}"] = _Place(part, offsets[row], offsets[row + 1], cut[row])
