"""An image vector made from people's object labels, after Wang, Madhyastha and Specia (2018)."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from capstudy.data.objects import Instances, find_instances, read_instances
from capstudy.errors import InputError
from capstudy.features.given.source import Features, Source

# The weights of a class's presence and of its count, beside a weight of 1 on its size.
_PRESENCE, _COUNT = 0.3, 0.15


class ObjectLabels(Source):
    """Reads COCO's instances_*.json in a folder."""

    def __init__(self, folder: Path) -> None:
        self.files = [folder] if folder.is_file() else find_instances(folder)
        if not self.files:
            raise InputError(
                f"backbone: {folder} holds no instances_*.json. Put COCO's there, or name their "
                "folder as `path` under `backbone`."
            )

    @cached_property
    def _instances(self) -> list[Instances]:
        return list(map(read_instances, self.files))

    def region_shape(self) -> None:
        return None

    def ids(self) -> list[str]:
        return [image for file in self._instances for image in file.boxes]

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        names = sorted({name for file in self._instances for name in file.classes})
        columns = {name: column for column, name in enumerate(names)}
        every_image = (boxes for file in self._instances for boxes in file.boxes.values())
        for position, boxes in enumerate(every_image):
            if position in wanted:
                shares = [(columns[name], share) for name, share in boxes]
                yield position, Features(object_vector(shares, len(names)))


def object_vector(boxes: Collection[tuple[int, float]], classes: int) -> NDArray[np.float32]:
    """Describe an image whose `boxes` each have a class and a share of the image's area.

    Each class has three numbers: its presence, the logarithm of one more than its count, and the
    square root of its largest share. One more number marks an image with no object, whose vector
    would otherwise have no direction.
    """
    counts, largest = np.zeros((2, classes))
    for column, share in boxes:
        counts[column] += 1
        largest[column] = max(largest[column], share)
    parts = [_PRESENCE * (counts > 0), _COUNT * np.log1p(counts), np.sqrt(largest)]
    return np.concatenate([*parts, [_PRESENCE * (not boxes)]], dtype=np.float32)
