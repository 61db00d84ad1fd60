"""A file for each image, as ImageCaptioning.pytorch keeps its features."""

import zipfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.features.given.source import VALUE_NAMES, Features, Source, reading


class ArrayFiles(Source):
    """Reads ID.npy, and ID.npz with its array under `feat`. An image may have one of each."""

    is_named_by_files = True

    def __init__(self, files: Sequence[Path]) -> None:
        self.files, self._by_image = files, dict[str, list[Path]]()
        for file in files:
            self._by_image.setdefault(file.stem, []).append(file)

    def ids(self) -> list[str]:
        return list(self._by_image)

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        for position, files in enumerate(self._by_image.values()):
            if position in wanted:
                yield position, Features.of(array for file in files for array in _arrays(file))


def _arrays(path: Path) -> list[NDArray[Any]]:
    with reading(path, zipfile.BadZipFile), path.open("rb") as file:
        if isinstance(found := np.load(file, allow_pickle=False), np.ndarray):
            return [found]
        names = [name for name in VALUE_NAMES if name in found] if len(found) > 1 else found
        return [found[name] for name in names]
