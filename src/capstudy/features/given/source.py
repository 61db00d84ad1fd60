"""What any source of given features provides."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Features(NamedTuple):
    """One image's `vector` (channels,) and `regions` (regions, channels). It has at least one."""

    vector: NDArray[Any] | None = None
    regions: NDArray[Any] | None = None


class Source:
    """The features of some images. The constructor is quick, and reads no more than headers."""

    files: Sequence[Path]
    has_regions = False
    # Whether the files' names are the images' ids.
    is_named_by_files = False

    @property
    def place(self) -> str:
        """The file or folder, for the start of a message."""
        return os.path.commonpath(self.files)

    def ids(self) -> list[str]:
        """Return the id of every image, in the source's order."""
        raise NotImplementedError

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        """Yield the features at some positions of `ids`, holding only a few of them at a time."""
        raise NotImplementedError
