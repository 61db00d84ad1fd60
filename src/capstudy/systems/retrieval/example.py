"""One image's pool of captions, laid out in the plane (Devlin et al., Figure 1)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.systems.retrieval.consensus import support


def lay_out_pool(similarity: NDArray[np.float64], m: int) -> pd.DataFrame:
    """Make a table of each caption's x, y, score and role.

    The voters are the m captions that are most similar to the consensus.
    """
    count = len(similarity)
    scores = support(similarity, m)
    consensus = scores.round(9).argmax()
    others = np.argsort(-similarity[consensus], kind="stable")
    roles = np.full(count, "other", object)
    roles[others[others != consensus][:m]] = "voter"
    roles[consensus] = "consensus"
    x, y = _classical_scaling(1 - (similarity + similarity.T) / 2).T
    return pd.DataFrame({"x": x, "y": y, "score": scores, "role": roles})


def _classical_scaling(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points (n, 2) whose distances best keep the given ones."""
    squared = distances**2
    np.fill_diagonal(squared, 0)
    centred = squared - squared.mean(0) - squared.mean(1, keepdims=True) + squared.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points = (vectors * np.sqrt(values.clip(min=0)))[:, ::-1]
    return np.pad(points, ((0, 0), (0, 1)))[:, :2]
