"""Simultaneous intervals for differences of scores, over test images and training seeds.

Each source of chance gives a variance with its own degrees of freedom. An interval's half-width is
the root of the sum of their squared t half-widths (Banerjee 1961). One t quantile at
Satterthwaite's degrees of freedom would be narrower, but it trusts a few seeds whenever they
happen to agree, and so misses its level: see benchmarks/interval_coverage.py.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from capstudy.claims.stored import Estimate
from capstudy.metrics.metric import Floats, Indices
from capstudy.metrics.resampling import exceptions_variance, resampled_totals

# The chance that any interval of a family misses.
FAMILY_ERROR = 0.05
RESAMPLES = 10_000


class Term(NamedTuple):
    """The variance that one source of chance gives a difference, estimated from its `units`."""

    source: str
    variance: float
    units: int
    degrees: float

    def with_units(self, count: int) -> "Term":
        """Return the term that is to be expected with `count` units."""
        degrees = self.degrees * (count - 1) / (self.units - 1)
        return Term(self.source, self.variance * self.units / count, count, degrees)


@dataclass(frozen=True)
class Side:
    """A system's additive statistics on some `rows` of the test split, for each trained model.

    A side's score is the mean over its models. Sides with the same `name` have the same models. The
    models of one replicate are adjacent in `models`, and count as one draw, because they share that
    replicate's detector.
    """

    name: str
    models: Sequence[Floats]
    score: Callable[[Floats], Floats]
    rows: Indices
    replicates: int = 1
    # The number of images that were measured, if the other rows have only a prediction, or nothing.
    units: int = 0

    @property
    def images(self) -> int:
        return self.units or len(self.rows)

    @property
    def scores(self) -> Floats:
        """The score of each independent draw: a model, or the mean of a replicate's models."""
        scores = np.array([self.score(model.sum(0)) for model in self.models])
        return scores.reshape(self.replicates, -1).mean(1) if self.replicates > 1 else scores


def rated_part(side: Side) -> Side:
    """Return a side of the metric `judge` that counts only the captions which got a rating."""
    return replace(side, units=max(1, min(int(model[:, 1].sum()) for model in side.models)))


def counted(values: object) -> Floats:
    """Return the statistics of a share: each image's value, and a 1 that counts the image."""
    column = np.asarray(values, float)
    return np.column_stack([column, np.ones_like(column)])


def percentage(totals: Floats) -> Floats:
    return 100 * totals[..., 0] / totals[..., 1]


class Folds(NamedTuple):
    """Each fold's difference, and the ratio of a fold's test images to its training images."""

    differences: Sequence[float]
    test_share: float

    def terms(self, images: Term) -> list[Term]:
        """Return the variance that training adds to `images`, which takes the models as given.

        The folds share most of their training images. To allow for that, Nadeau and Bengio (2003)
        take the variance of the mean of K folds to be 1/K + `test_share` times the variance of one
        fold. The part of a fold's variance that comes from its images is estimated well. Any
        further variance between the folds is estimated from the K differences alone.
        """
        count = len(self.differences)
        within = count * images.variance
        more = max(0.0, float(np.var(self.differences, ddof=1)) - within)
        return [
            Term("folds", within * self.test_share, images.units, images.degrees),
            Term("folds", more * (1 / count + self.test_share), images.units, count - 1),
        ]


@dataclass(frozen=True)
class Contrast:
    """The first side's score, minus the second side's score or minus a number.

    `terms` are the sources of chance besides the images and the seeds. No interval reaches past
    the `limits`.
    """

    sides: Sequence[Side]
    number: float = 0.0
    terms: Sequence[Term] = ()
    folds: Folds | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def difference(self) -> float:
        return float(_difference(side.scores.mean() for side in self.sides) - self.number)

    @property
    def images(self) -> int:
        return min(side.images for side in self.sides)


@dataclass(frozen=True)
class Measured:
    """A difference and its variances. The first term is that of the resampled `deviations`."""

    difference: float
    terms: Sequence[Term]
    # How far each resample of the images lies from their mean, in standard deviations.
    deviations: Floats
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def share_of_images(self) -> float:
        """The width that the resampled images alone would give, over the whole width."""
        whole = half_width(self.terms, FAMILY_ERROR)
        return half_width(self.terms[:1], FAMILY_ERROR) / whole if whole else 0

    def estimate(self, error: float) -> Estimate:
        reach = half_width(self.terms, error)
        low, high = np.clip([self.difference - reach, self.difference + reach], *self.limits)
        return Estimate(self.difference, float(low), float(high))

    def without(self, *sources: str) -> "Measured":
        """Return the measurement with some sources of chance taken as given."""
        return replace(self, terms=[term for term in self.terms if term.source not in sources])


def half_width(terms: Iterable[Term], error: float) -> float:
    """Return the half-width of the interval that misses with probability `error`."""
    return float(
        np.sqrt(sum(stdtrit(term.degrees, error / 2) ** 2 * term.variance for term in terms))
    )


def measure(family: Sequence[Contrast], resamples: int = RESAMPLES) -> list[Measured]:
    """Estimate the difference and the variances of each contrast in a family.

    All sides get the same resamples of the images, so sides that share images are paired.
    """
    sides = {id(side): side for contrast in family for side in contrast.sides}
    used = np.unique(np.concatenate([side.rows for side in sides.values()]))
    arrays = []
    for side in sides.values():
        for model in side.models:
            arrays.append(np.zeros((len(used), model.shape[1])))
            arrays[-1][np.searchsorted(used, side.rows)] = model
    totals, found = iter(resampled_totals(arrays, 0, resamples)), []
    # A resample may hold no image of a tiny subset, and then has no score.
    with np.errstate(invalid="ignore", divide="ignore"):
        resampled = {
            identity: np.mean([side.score(next(totals)) for _ in side.models], axis=0)
            for identity, side in sides.items()
        }
    for contrast in family:
        drawn = _difference(resampled[id(side)] for side in contrast.sides)
        count, spread = max(2, contrast.images), float(np.nanstd(drawn))
        images = Term("images", spread**2 * count / (count - 1), count, count - 1)
        terms = [images, *seed_terms(contrast.sides), *contrast.terms]
        terms += contrast.folds.terms(images) if contrast.folds else []
        deviations = np.nan_to_num(drawn - np.nanmean(drawn)) / (spread or 1)
        found.append(Measured(contrast.difference, terms, deviations, contrast.limits))
    return found


def _difference(scores: Iterable[Floats]) -> Floats:
    first, *rest = scores
    return first - sum(rest)


def seed_terms(sides: Sequence[Side]) -> list[Term]:
    """Return the variance of each system's mean over its seeds. One seed gives no term."""
    scores = [side.scores for side in sides]
    if sides[0].name == sides[-1].name or all(side.replicates > 1 for side in sides):
        scores = [_difference(scores)]
    terms = [
        Term("seeds", float(draws.var(ddof=1)) / len(draws), len(draws), len(draws) - 1)
        for draws in scores
        if len(draws) > 1
    ]
    if len(terms) < 2 or terms[0].units != terms[1].units:
        return terms
    if not (total := terms[0].variance + terms[1].variance):
        return terms[:1]
    # Welch's formula gives too many degrees of freedom for the far tails when one system varies far
    # more than the other. Subtracting one degree corrects that.
    degrees = terms[0].degrees
    welch = degrees / sum((term.variance / total) ** 2 for term in terms)
    return [Term("seeds", total, terms[0].units, max(degrees, welch - 1))]


def share_term(images: int) -> Term:
    """Return the variance that a percentage of the images needs on top of resampling them."""
    return Term("images", exceptions_variance(images), max(2, images), max(1, images - 1))


def error_of_each(family: Sequence[Measured]) -> float:
    """Return the error rate to allow each interval, so that the family has `FAMILY_ERROR`.

    This is the max-t method, with draws from a normal distribution that has the claims'
    correlations. Only the resampled images show those correlations, so the rest of an interval's
    variance counts as independent of the other intervals.
    """
    shared = np.array([measured.deviations * measured.share_of_images for measured in family])
    correlations = shared @ shared.T / shared.shape[1]
    np.fill_diagonal(correlations, 1)
    normal, mean = np.random.default_rng(0).multivariate_normal, np.zeros(len(family))
    # The draws are made in ten parts, so that a family of a thousand fits in memory.
    parts = (normal(mean, correlations, shared.shape[1], method="eigh") for _ in range(10))
    largest = np.concatenate([abs(draws).max(axis=1) for draws in parts])
    error = 2 * ndtr(-np.quantile(largest, 1 - FAMILY_ERROR))
    return float(np.clip(error, FAMILY_ERROR / len(family), FAMILY_ERROR))


def pooled(folds: Sequence[Contrast], sizes: Sequence[int], test_share: float) -> Contrast:
    """Join the folds' contrasts into one contrast on all their test images.

    `sizes` are the folds' numbers of test images. One seed's models in all folds count as one
    model.
    """
    starts, sides = np.cumsum([0, *sizes[:-1]]), []
    for parts in zip(*(fold.sides for fold in folds), strict=True):
        models = [
            np.vstack(by_fold) for by_fold in zip(*(part.models for part in parts), strict=True)
        ]
        rows = [part.rows + start for part, start in zip(parts, starts, strict=True)]
        units = sum(part.images for part in parts)
        sides.append(replace(parts[0], models=models, rows=np.concatenate(rows), units=units))
    images = sum(fold.images for fold in folds)
    terms = [
        term._replace(variance=term.variance * (fold.images / images) ** 2)
        for fold in folds
        for term in fold.terms
    ]
    spread = Folds([fold.difference for fold in folds], test_share)
    return Contrast(sides, folds[0].number, terms, spread, folds[0].limits)
