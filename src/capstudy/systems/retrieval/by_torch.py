"""Exact neighbour search on a GPU that faiss cannot use. It does not need faiss."""

import numpy as np
from numpy.typing import NDArray

from capstudy.systems.retrieval.stored import Neighbours

# Queries in a batch.
_QUERIES = 512


def nearest_by_torch(
    train: NDArray[np.float32], queries: NDArray[np.float32], k: int, device: str
) -> Neighbours:
    """Find the k nearest rows of `train` for each query.

    The products are in float64, which no setting can turn into TF32.
    """
    import torch

    known = torch.tensor(train, device=device).double()
    batches = torch.tensor(queries).split(_QUERIES)
    found = [(batch.to(known) @ known.T).float().topk(k) for batch in batches]
    cosines, rows = (torch.cat(parts).cpu().numpy() for parts in zip(*found, strict=True))
    return Neighbours(rows, cosines)
