"""Choosing k and m on the validation split, a shard of images at a time."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.data.stored import SplitCaptions
from capstudy.metrics.objectives import OBJECTIVES


def grid_statistics(
    chosen: NDArray[np.int64],
    images: NDArray[np.intp],
    train: SplitCaptions,
    references: SplitCaptions,
    cells: tuple[Sequence[int], Sequence[int]],
) -> pd.DataFrame:
    """Sum each cell's statistics over a shard. `chosen` is (images, ks, ms)."""
    # Most cells of an image choose the same few captions; each is scored once.
    pairs = images[:, None] * len(train.tokens) + chosen.reshape(len(images), -1)
    distinct, inverse = np.unique(pairs, return_inverse=True)
    owners, captions = np.divmod(distinct, len(train.tokens))
    hypotheses = [train.tokens[caption] for caption in captions]
    table = pd.DataFrame(product(*cells), columns=["k", "m"])
    for key, metric in OBJECTIVES.items():
        scorer = metric(references.by_image(references.tokens))
        statistics = scorer.token_statistics(hypotheses, owners)
        table[key] = list(statistics[inverse.reshape(pairs.shape)].sum(axis=0))
    return table


def grid_scores(shards: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """k, m, and the corpus scores over all shards."""
    grid = shards[0][["k", "m"]].copy()
    for key, metric in OBJECTIVES.items():
        totals = np.sum([np.stack(shard[key]) for shard in shards], axis=0)
        grid[key] = metric.scores(totals)[key]
    return grid
