"""The file of stored features, for a pack and for a study's own copy of a split."""

from typing import Any

from numpy.typing import NDArray

from capstudy.store.arrays import read_array
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format

# One row an image. In a study, rows follow the split's table of images.
FEATURES = Format("features", 1)


def read_features(path: StrPath) -> NDArray[Any]:
    return read_array(path, FEATURES)
