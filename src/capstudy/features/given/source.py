"""What any source of given features provides."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from capstudy.errors import InputError

# The names under which a file may keep its images' ids, and their vectors or regions.
ID_NAMES = ("ids", "image_ids", "image_id", "id")
VALUE_NAMES = ("features", "feature", "feat", "vectors", "embeddings", "embedding", "regions")


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file of features into a message that names the file."""
    faults = (OSError, ValueError, TypeError, IndexError, KeyError, EOFError, *faults)
    try:
        yield
    except faults as error:
        raise InputError(
            f"{path} cannot be read as features ({error}). Save plain arrays of 16, 32 or 64-bit "
            "numbers, with the ids as numbers or text, and check that the file is whole."
        ) from None


class Features(NamedTuple):
    """One image's `vector` (channels,) and `regions` (regions, channels). It has at least one."""

    vector: NDArray[Any] | None = None
    regions: NDArray[Any] | None = None

    @classmethod
    def of(cls, arrays: Iterable[NDArray[Any]]) -> "Features":
        """Tell an image's vector from its regions by their shapes. A grid becomes a list."""
        found = {}
        for array in arrays:
            while array.ndim > 1 and len(array) == 1:
                array = array[0]
            # A square grid may have its channels first, as torch has them.
            if array.ndim == 3 and array.shape[0] != array.shape[1] == array.shape[2]:
                array = array.transpose(1, 2, 0)
            if array.ndim == 1:
                found["vector"] = array
            elif array.ndim in (2, 3) and array.size:
                found["regions"] = array.reshape(-1, array.shape[-1])
        return cls(**found)


class Source:
    """The features of some images. The constructor is quick, and reads no features."""

    files: Sequence[Path]
    # Whether the files' names are the images' ids.
    is_named_by_files = False

    @property
    def place(self) -> str:
        """The file or folder, for the start of a message."""
        return os.path.commonpath(self.files)

    def region_shape(self) -> tuple[int, ...] | None:
        """Return the shape of the first image's regions, or None if it has only a vector."""
        regions = next((features.regions for _, features in self.read({0})), None)
        return None if regions is None else regions.shape

    def ids(self) -> list[str]:
        """Return the id of every image, in the source's order."""
        raise NotImplementedError

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        """Yield the features at some positions of `ids`, holding only a few of them at a time."""
        raise NotImplementedError
