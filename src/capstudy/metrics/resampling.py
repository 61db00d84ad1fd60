"""The bootstrap over images (Koehn 2004)."""

import math
from collections.abc import Sequence

import numpy as np

from capstudy.metrics.metric import Floats

RESAMPLES = 1000
_DRAWS_AT_ONCE = 2_000_000


def resampled_totals(arrays: Sequence[Floats], seed: int, resamples: int) -> list[Floats]:
    """Sum each (images, width) array over the same draws with replacement: (resamples, width).

    The draws depend only on the seed and the number of images, so systems are paired.
    """
    rows = np.hstack(arrays)
    generator, images = np.random.default_rng(seed), len(rows)
    totals = np.empty((resamples, rows.shape[1]))
    step = max(1, _DRAWS_AT_ONCE // images)
    for first in range(0, resamples, step):
        times_drawn = np.empty((min(step, resamples - first), images))
        for counts in times_drawn:
            counts[:] = np.bincount(generator.integers(images, size=images), minlength=images)
        totals[first : first + step] = times_drawn @ rows
    return np.split(totals, np.cumsum([array.shape[1] for array in arrays[:-1]], dtype=int), axis=1)


def interval(samples: Floats) -> tuple[float, float]:
    """The central 95% of the samples."""
    low, high = np.nanpercentile(samples, [2.5, 97.5])
    return float(low), float(high)


def p_value(observed: float, samples: Floats) -> float:
    """Compute the two-sided p-value of an observed difference.

    It is the share of resampled differences that lie at least as far from the observed difference
    as 0 does.
    """
    samples = samples[~np.isnan(samples)]
    return float((1 + np.sum(np.abs(samples - observed) >= abs(observed))) / (1 + len(samples)))


def exceptions_variance(images: int) -> float:
    """Return the variance that four more exceptions would add to a percentage of the images.

    An exception is an image with the rarer outcome. Resampling finds too little variance where
    exceptions are rare, and none where there are none.
    """
    return 4 * (100 / images) ** 2


def percentage_interval(score: float, samples: Floats, images: int) -> tuple[float, float]:
    """Compute a 95% interval for a percentage of the images, valid near 0 and 100 too."""
    from scipy.special import stdtrit  # Only some scores need this slow import.

    low, high = interval(samples)
    reach = stdtrit(max(1, images - 1), 0.975) * math.sqrt(exceptions_variance(images))
    below, above = math.hypot(score - low, reach), math.hypot(high - score, reach)
    return max(0.0, score - below), min(100.0, score + above)
