"""Minimum error rate training (Och 2003): weights whose picks maximise a corpus score.

Along one weight's axis each candidate's sum is a line, so an image's pick changes only at the
corners of its lines' upper envelope. Sweeping all images' corners gives the score exactly.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from capstudy.metrics.compiled import compiled
from capstudy.metrics.metric import Floats, Indices
from capstudy.store.progress import progress

# A step must gain this much, in points of the score.
_LEAST_GAIN = 1e-3
# The narrowest interval that a step may aim for. Rounding could make it miss a narrower interval.
_NARROWEST = 1e-6


class Candidates:
    """Every image's candidates. Image i has those from `starts[i]` to `starts[i + 1]`.

    `features` is (features, candidates) and `statistics` (candidates, width). `objective` turns
    summed statistics (..., width) into scores (...).
    """

    def __init__(
        self,
        features: NDArray[np.float32],
        statistics: NDArray[np.float32],
        starts: Indices,
        objective: Callable[[Floats], Floats],
    ) -> None:
        self.features, self.statistics = features, statistics
        self.starts, self.objective = starts, objective
        self.longest = int(np.diff(starts).max())
        # The slopes along an axis are that feature's values, so they are sorted once for all.
        self.by_slope = np.empty(features.shape, np.min_scalar_type(self.longest))
        variances = np.zeros(len(features))
        for start, end in pairwise(starts):
            self.by_slope[:, start:end] = features[:, start:end].argsort(axis=1, kind="stable")
            variances += features[:, start:end].var(axis=1, dtype=np.float64)
        # Only differences within a list count. A feature that has none is left at weight 0.
        self.spreads = np.sqrt(variances / (len(starts) - 1))

    def sums(self, weights: Floats) -> Floats:
        sums = np.zeros(self.features.shape[1])
        _add_weighted(self.features, weights, sums)
        return sums

    def score(self, sums: Floats) -> float:
        return float(self.objective(self._total(_best(sums, self.starts))))

    def line_search(self, sums: Floats, axis: int) -> tuple[float, float]:
        """Find the step along an axis that scores best, and its score. The shortest wins a tie."""
        first, corners, old, new = _envelopes(
            sums, self.features[axis], self.by_slope[axis], self.starts, self.longest
        )
        if not len(corners):
            return 0.0, float(self.objective(self._total(first)))
        order = np.argsort(corners)
        changes = self.statistics[new[order]].astype(np.float64) - self.statistics[old[order]]
        scores = self.objective(np.cumsum(np.vstack([self._total(first), changes]), axis=0))
        unit = 1 / self.spreads[axis]
        ends = np.concatenate([[corners.min() - unit], corners[order], [corners.max() + unit]])
        scores[np.diff(ends) < _NARROWEST * unit] = -np.inf
        steps = ((ends[:-1] + ends[1:]) / 2)[scores == scores.max()]
        return float(steps[np.abs(steps).argmin()]), float(scores.max())

    def _total(self, picks: Indices) -> Floats:
        return self.statistics[picks].sum(axis=0, dtype=np.float64)


def climb(candidates: Candidates, weights: Floats) -> tuple[Floats, float]:
    """Search every axis, move along the best, and repeat until nothing is gained."""
    axes = np.flatnonzero(candidates.spreads).tolist()
    sums = candidates.sums(weights)
    score = candidates.score(sums)
    while len(axes):
        steps, scores = zip(*(candidates.line_search(sums, axis) for axis in axes), strict=True)
        best, moved = int(np.argmax(scores)), weights.copy()
        moved[axes[best]] += steps[best]
        # Only the weights' ratios matter, and one scale keeps `_NARROWEST` meaningful.
        moved /= np.abs(moved) @ candidates.spreads or 1.0
        sums = candidates.sums(moved)
        reached = candidates.score(sums)
        if reached < score + _LEAST_GAIN:
            break
        weights, score = moved, reached
    return weights, score


def mert(candidates: Candidates, restarts: int, seed: int) -> tuple[Floats, list[float]]:
    """Climb from several starts, and return the best weights and each start's final score.

    The first start puts all the weight on feature 0. The others are random.
    """
    spreads = candidates.spreads
    units = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
    starts = np.random.default_rng(seed).uniform(-1, 1, (restarts + 1, len(units)))
    starts[0] = np.arange(len(units)) == 0
    climbs = [climb(candidates, start * units) for start in progress(starts, len(starts), "Starts")]
    scores = [score for _, score in climbs]
    return climbs[int(np.argmax(scores))][0], scores


@compiled
def _add_weighted(features: NDArray[np.float32], weights: Floats, sums: Floats) -> None:
    """Add `weights @ features` to `sums` in float64, without a float64 copy of the features."""
    for feature, weight in enumerate(weights):
        for candidate in range(len(sums)):
            sums[candidate] += weight * features[feature, candidate]


@compiled
def _best(sums: Floats, starts: Indices) -> NDArray[np.int64]:
    picks = np.empty(len(starts) - 1, np.int64)
    for image in range(len(picks)):
        picks[image] = starts[image] + sums[starts[image] : starts[image + 1]].argmax()
    return picks


@compiled
def _envelopes(
    heights: Floats, slopes: NDArray[np.float32], by_slope: Indices, starts: Indices, longest: int
) -> tuple[NDArray[np.int64], Floats, NDArray[np.int64], NDArray[np.int64]]:
    """Find the upper envelope of each image's lines.

    Returns each image's pick at minus infinity, every corner, and the picks before and after each
    corner.
    """
    # A stack of the lines on the envelope so far, and where each takes over.
    lines, takes_over = np.empty(longest, np.int64), np.empty(longest)
    first = np.empty(len(starts) - 1, np.int64)
    corners, old, new = [], [], []
    for image in range(len(first)):
        size = 0
        for place in range(starts[image], starts[image + 1]):
            line, crossing = starts[image] + by_slope[place], -np.inf
            while size:
                top = lines[size - 1]
                rise, gap = np.float64(slopes[line]) - slopes[top], heights[top] - heights[line]
                if rise == 0 and gap >= 0:
                    crossing = np.inf
                    break
                if rise > 0 and gap > takes_over[size - 1] * rise:
                    crossing = gap / rise
                    break
                size -= 1
            if crossing < np.inf:
                lines[size], takes_over[size] = line, crossing
                size += 1
        first[image] = lines[0]
        for corner in range(1, size):
            corners.append(takes_over[corner])
            old.append(lines[corner - 1])
            new.append(lines[corner])
    return first, np.array(corners), np.array(old), np.array(new)
