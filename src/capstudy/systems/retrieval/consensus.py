"""Consensus captions (Devlin et al., section 2.3).

The captions of the k nearest training images form a pool. The consensus is the one with the highest
mean similarity to its m most similar others. Equal strings are separate captions and vote for each
other. A tie goes to the caption of the nearer image.
"""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from capstudy.data.stored import SplitCaptions
from capstudy.metrics.compiled import compiled, compiled_unordered
from capstudy.store.progress import progress
from capstudy.systems.retrieval.similarity import index_captions, similarities
from capstudy.text.sentences import Ragged

log = logging.getLogger(__name__)
_BUCKETS = 1024
# Sums that differ by less than this count as equal, because the difference is rounding.
_TIE = 1e-9


class ConsensusFinder:
    def __init__(self, train: SplitCaptions, similarity: str) -> None:
        self.captions = Ragged(np.arange(len(train.tokens), dtype=np.int32), train.starts)
        self.index = index_captions(train.tokens, train.owners, similarity)

    def pool(self, neighbours: NDArray[np.int64]) -> NDArray[np.int64]:
        """The neighbours' captions, as numbers of training captions, nearest image first."""
        return self.captions.take(neighbours).values.astype(np.int64)

    def choose(
        self, neighbours: NDArray[np.int64], ks: Sequence[int], ms: Sequence[int]
    ) -> NDArray[np.int64]:
        """The consensus caption's number for each image, k and m: (images, ks, ms).

        The pool of a smaller k begins the pool of a larger one, so all cells share one matrix of
        similarities and one sorting of its rows. `ks` and `ms` must rise.
        """
        available = neighbours.shape[1]
        if ks[-1] > available:
            log.warning("k = %d is clamped to the %d training images.", ks[-1], available)
        last = np.minimum(ks, available) - 1
        # Indexing would leave the rows strided, and `_winners` would be compiled for that too.
        pool_sizes = np.cumsum(self.captions.lengths[neighbours], axis=1).take(last, axis=1)
        if ms[-1] >= pool_sizes.min():
            log.warning("m is clamped where the pool has fewer than m other captions.")
        chosen = np.empty((len(neighbours), len(ks), len(ms)), np.int64)
        for image in progress(range(len(neighbours)), len(neighbours), "Images"):
            pool = self.pool(neighbours[image, : ks[-1]])
            matrix = similarities(self.index, pool)
            chosen[image] = pool[_winners(matrix, pool_sizes[image], np.asarray(ms))]
        return chosen


def support(similarity: NDArray[np.float64], m: int) -> NDArray[np.float64]:
    """Each caption's mean similarity to its m most similar others."""
    size, voters = len(similarity), min(m, len(similarity) - 1)
    others = similarity[~np.eye(size, dtype=bool)].reshape(size, size - 1)
    return np.sort(others, axis=1)[:, ::-1][:, :voters].sum(axis=1) / max(1, voters)


@compiled
def _winners(
    similarity: NDArray[np.float64], pool_sizes: NDArray[np.int64], ms: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Find the consensus of the first `pool_sizes[i]` captions, for each i and m: (pools, ms).

    For any level t, the sum of a row's m highest values is at most m t, plus the total by which the
    row's values exceed t. When t is the last vote of a good caption, few other rows have a bound
    that beats that caption, and only those rows are sorted. Most rows are ruled out by the level
    that they were given for an earlier m.
    """
    count = len(similarity)
    orders, is_sorted = np.empty((count, count), np.int32), np.zeros(count, np.bool_)
    winners, bounds = np.empty((len(pool_sizes), len(ms)), np.int64), np.empty(count)
    for caption in range(pool_sizes[0]):
        bounds[caption] = _excess(similarity[caption, : pool_sizes[0]], 0.0)
    winner = int(bounds[: pool_sizes[0]].argmax())
    for pool, size in enumerate(pool_sizes):
        levels, excesses = np.zeros(size), np.full(size, np.inf)
        for column, m in enumerate(ms):
            voters, best, rival = min(m, size - 1), -1.0, winner
            while True:
                if not is_sorted[rival]:
                    _falling_order(similarity[rival], orders[rival])
                    is_sorted[rival] = True
                total, level = _votes(similarity[rival], orders[rival], rival, size, voters)
                if best < 0:
                    for caption in range(size):
                        if voters * levels[caption] + excesses[caption] >= total - _TIE:
                            row, levels[caption] = similarity[caption, :size], level
                            excesses[caption] = _excess(row, level) - max(0, row[caption] - level)
                        bounds[caption] = voters * levels[caption] + excesses[caption]
                if total > best + _TIE or (total > best - _TIE and rival < winner):
                    best, winner = total, rival
                bounds[rival] = -1
                rival = int(bounds[:size].argmax())
                if bounds[rival] < best - _TIE:
                    break
            winners[pool, column] = winner
    return winners


@compiled
def _votes(
    row: NDArray[np.float64], order: NDArray[np.int32], caption: int, size: int, voters: int
) -> tuple[float, float]:
    """Return the sum and the lowest of a caption's `voters` highest similarities to others.

    Only the first `size` captions may vote, and `caption` does not vote for itself.
    """
    total = level = 0.0
    for other in order:
        if not voters:
            break
        if other < size and other != caption:
            level = row[other]
            total += level
            voters -= 1
    return total, level


@compiled_unordered
def _excess(values: NDArray[np.float64], level: float) -> float:
    total = 0.0
    for place in range(len(values)):
        total += max(0.0, values[place] - level)
    return total


@compiled
def _falling_order(values: NDArray[np.float64], order: NDArray[np.int32]) -> None:
    """Argsort values of [0, 1] into `order` in about linear time: by bucket, then by insertion."""
    buckets, starts = np.empty(len(values), np.int64), np.zeros(_BUCKETS + 2, np.int64)
    for item, value in enumerate(values):
        buckets[item] = _BUCKETS * (1.0 - min(value, 1.0))
        starts[buckets[item] + 1] += 1
    starts = np.cumsum(starts)
    filled = starts.copy()
    for item, bucket in enumerate(buckets):
        place = filled[bucket]
        filled[bucket] += 1
        while place > starts[bucket] and values[order[place - 1]] < values[item]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = item
