"""A study's images and captions, as the jobs read them."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.data.photographs import Photograph
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.tables import read_table

# image_id, path (below the data's root), split, digest (empty if no photograph is at hand).
IMAGES = Format("images", 1)
# image_id, caption, tokens; grouped by image, in the order of the images. If the data has no
# references, each image has one empty caption.
CAPTIONS = Format("captions", 1)
# kind, item, detail.
PROBLEMS = Format("problems", 1)


def read_images(path: StrPath, split: str) -> pd.DataFrame:
    images = read_table(path, IMAGES)
    return images[images["split"] == split].reset_index(drop=True)


def image_paths(root: StrPath, images: pd.DataFrame) -> list[Path]:
    """Return the images' paths. Reading a file fails if its digest differs from the table's."""
    rows = zip(images["path"], images["digest"], strict=True)
    return [Photograph.planned(Path(root, path).absolute(), digest) for path, digest in rows]


class SplitCaptions:
    """The captions of one split. Images are numbered as the rows of its features are."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.texts: list[str] = table["caption"].tolist()
        self.tokens: list[str] = table["tokens"].tolist()
        owners, image_ids = pd.factorize(table["image_id"])
        self.image_ids: list[str] = list(image_ids)
        # The image of each caption, and the first caption of each image.
        self.owners: NDArray[np.intp] = owners
        self.starts: NDArray[np.intp] = np.searchsorted(owners, np.arange(len(image_ids) + 1))
        self.counts: NDArray[np.intp] = np.diff(self.starts)

    @property
    def references(self) -> list[list[str]]:
        """Each image's captions. The lists are empty if the data has no references."""
        return [list(filter(None, texts)) for texts in self.by_image(self.texts)]

    def by_image(self, values: list[str]) -> list[list[str]]:
        """Group `texts` or `tokens` into a list for each image."""
        return [values[a:b] for a, b in zip(self.starts[:-1], self.starts[1:], strict=True)]


def read_split(path: StrPath) -> SplitCaptions:
    return SplitCaptions(read_table(path, CAPTIONS))
