"""What retrieval leaves behind. Reading it needs neither faiss nor numba."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.tables import read_table, write_table

NEIGHBOURS = Format("neighbours", 1)
# The number of neighbours that the report shows for each test image.
NEIGHBOURS_SHOWN = 3
# k, m, and the summed statistics of one shard of the validation images.
GRID_SHARD = Format("grid-shard", 1)
# k, m, bleu_4, cider_d, on the validation split.
GRID = Format("grid", 1)
# {"k": ..., "m": ...}
GRID_CHOICE = Format("grid-choice", 1)
# One test image's pool: image_id, caption, x, y, score, role (consensus, voter or other).
CONSENSUS_EXAMPLE = Format("consensus-example", 1)


@dataclass(frozen=True)
class Neighbours:
    """Rows of the training split and their cosines, both (images, k), nearest first."""

    rows: NDArray[np.int64]
    cosines: NDArray[np.float32]

    def save(self, path: StrPath) -> None:
        images, k = self.rows.shape
        columns = {
            "image": np.repeat(np.arange(images), k),
            "neighbour": self.rows.ravel(),
            "cosine": self.cosines.ravel(),
        }
        write_table(path, pd.DataFrame(columns), NEIGHBOURS)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        table = read_table(path, NEIGHBOURS)
        shape = (int(table["image"].iloc[-1]) + 1, -1)
        return cls(*(table[name].to_numpy().reshape(shape) for name in ("neighbour", "cosine")))
