"""People's mean score, estimated from a model's scores of all images and people's of a random part.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023). With
people's scores Y and the model's scores F, the estimate is

    mean(Y - weight F) over the judged images + mean(weight F) over the others.

The two means of F have the same expectation, so the estimate is unbiased however wrong the model
is. A useless model gets a weight near 0, which leaves people's own mean.
"""

from collections.abc import Sequence
from math import hypot, sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from capstudy.human.intervals import JudgeVariance, judge_variance
from capstudy.human.tally import Score, Tally
from capstudy.metrics.metric import Floats
from capstudy.metrics.resampling import exceptions_variance


class PredictionPowered:
    """`people` and `model` have a score for each image, and NaN where there is none."""

    def __init__(self, people: Floats, model: Floats) -> None:
        is_judged, is_known = ~np.isnan(people), ~np.isnan(model)
        # Any guess will do for an image that the model did not answer.
        model = np.where(is_known, model, model[is_known].mean() if is_known.any() else 0)
        self._people, self.weight = people[is_judged], 0.0
        self.judged, others = int(is_judged.sum()), int((~is_judged).sum())
        if self.judged > 2 and others > 1 and model.var() > 0:
            covariance = np.cov(self._people, model[is_judged], bias=True)[0, 1]
            best = covariance / ((1 + self.judged / others) * model.var(ddof=1))
            self.weight = float(np.clip(best, 0, 1))
        terms = np.where(is_judged, people - self.weight * model, self.weight * model)
        self._corrections, self._predictions = terms[is_judged], terms[~is_judged]
        # A row for each image, whose sums `percentage` turns into the estimate.
        self.statistics = np.column_stack(
            [terms * is_judged, is_judged, terms * ~is_judged, ~is_judged]
        )

    @classmethod
    def of_votes(
        cls, people: Tally, model: Tally, key: str, score: Score, images: Sequence[str]
    ) -> Self:
        """Estimate the mean score of one author or match on some images."""
        votes = (tally.votes.get(key, {}) for tally in (people, model))
        return cls(
            *(np.array([score(by[i]) if i in by else np.nan for i in images]) for by in votes)
        )

    @staticmethod
    def percentage(totals: Floats) -> Floats:
        predicted = totals[..., 2] / np.maximum(totals[..., 3], 1)
        return 100 * (totals[..., 0] / totals[..., 1] + predicted)

    @property
    def estimate(self) -> float:
        return float(self.percentage(self.statistics.sum(0)))

    @property
    def variance(self) -> float:
        """The estimate's variance over images. Tuning the weight costs a degree of freedom."""
        if not self.weight:
            return _variance_of_mean(self._people, 1)
        return _variance_of_mean(self._corrections, 2) + _variance_of_mean(self._predictions, 1)

    @property
    def gain(self) -> float:
        """How many times as many images people would have to judge for so small a variance."""
        return max(1, _variance_of_mean(self._people, 1) / self.variance) if self.variance else 1

    def interval(self, judges: JudgeVariance | None = None) -> tuple[float, float]:
        """Return the 95% interval, which allows for rare outcomes and for any known `judges`."""
        variance = self.variance + exceptions_variance(self.judged)
        reach = stdtrit(max(1, self.judged - 1), 0.975) * sqrt(variance)
        if judges:
            reach = hypot(reach, stdtrit(judges.degrees, 0.975) * sqrt(judges.variance))
        low, high = np.clip([self.estimate - reach, self.estimate + reach], 0, 100)
        return float(low), float(high)


def _variance_of_mean(values: Floats, fitted: int) -> float:
    return 100**2 * float(values.var()) / max(1, len(values) - fitted)


class Corrected(NamedTuple):
    percentage: float
    interval: tuple[float, float]
    # The further judgments by the same people that would have narrowed the interval as much.
    worth: int


def corrected_percentage(
    people: Tally, model: Tally, key: str, score: Score, sampled: Sequence[str]
) -> Corrected:
    """Estimate people's percentage for an author or a match that they have judged in part.

    `sampled` are all the round's images. Those that the model left out are no random part of them.
    """
    judged = people.votes[key]
    images = sorted({*judged, *sampled})
    powered = PredictionPowered.of_votes(people, model, key, score, images)
    interval = powered.interval(judge_variance(people, score, [(key, sorted(judged))]))
    worth = round((powered.gain - 1) * sum(map(len, judged.values())))
    return Corrected(float(np.clip(powered.estimate, 0, 100)), interval, worth)
