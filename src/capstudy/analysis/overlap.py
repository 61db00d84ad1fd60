"""Visual overlap of test images with the training images (Devlin et al., section 5)."""

import numpy as np
from numpy.typing import NDArray

from capstudy.systems.retrieval.stored import Neighbours


def overlap(neighbours: Neighbours, count: int) -> NDArray[np.float64]:
    """Return each image's mean cosine with its `count` nearest training images."""
    return neighbours.cosines[:, :count].mean(axis=1, dtype=np.float64)


def extremes(overlaps: NDArray[np.float64], share: float) -> dict[str, NDArray[np.intp]]:
    """Return the rows of the least and of the most overlapping share of the images."""
    order, size = np.argsort(overlaps, kind="stable"), max(1, round(share * len(overlaps)))
    return {"least": order[:size], "most": order[-size:]}


def equal_bins(overlaps: NDArray[np.float64], count: int) -> list[NDArray[np.intp]]:
    """Split the rows into `count` bins of equal size, in order of rising overlap."""
    return np.array_split(np.argsort(overlaps, kind="stable"), min(count, len(overlaps)))
