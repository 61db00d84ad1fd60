"""A ranking from pairwise votes, by the model of Bradley and Terry (1952).

Each author has a strength s, and a vote prefers a to b with the probability sigmoid(s_a - s_b). An
answer of "equal" is half a vote for each. The variances are sandwich estimates. They are clustered
by image, and `variance_of_judges` adds what comes of judges who differ.
"""

from collections.abc import Sequence
from math import hypot, sqrt

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

from capstudy.human.intervals import variance_of_judges
from capstudy.human.tally import Match, Tally
from capstudy.metrics.metric import Floats

_WON = {"better": 1.0, "equal": 0.5, "worse": 0.0}
_NEWTON_STEPS = 50


class BradleyTerry:
    """The strengths of a round's `authors`, whose mean is 0."""

    def __init__(self, tally: Tally, matches: Sequence[Match]) -> None:
        self.authors = list(dict.fromkeys(author for match in matches for author in match[:2]))
        votes = [
            (number, image, judge, _WON[vote])
            for number, match in enumerate(matches)
            for image, given in tally.votes.get(match.key, {}).items()
            for judge, vote in zip(
                tally.voters[match.key][image] if tally.voters else [0] * len(given),
                given,
                strict=True,
            )
        ]
        self._votes = pd.DataFrame(votes, columns=["match", "image", "judge", "won"])
        # Each match also gets one vote each way, so that an author who never loses has a finite
        # strength, and an interval that is not a point.
        played = [*self._votes["match"], *range(len(matches)), *range(len(matches))]
        won = np.array([*self._votes["won"], *[1.0] * len(matches), *[0.0] * len(matches)])
        design = np.array([self.contrast(*match[:2]) for match in matches])[played]
        self.strengths = np.zeros(len(self.authors))
        for _ in range(_NEWTON_STEPS):
            chances = expit(design @ self.strengths)
            inverse = np.linalg.pinv((design.T * chances * (1 - chances)) @ design, 1e-10)
            influences = (won - chances)[:, None] * design @ inverse
            self.strengths += (step := influences.sum(0))
            if abs(step).max() < 1e-10:
                break
        self._influences, self._of_added_votes = np.split(influences, [len(votes)])

    def contrast(self, author: str, other: str | None = None) -> Floats:
        """Return the weights that give an author's strength, less any other author's."""
        return np.array([float(name == author) - (name == other) for name in self.authors])

    def estimate(self, weights: Floats, error: float) -> tuple[float, tuple[float, float]]:
        """Estimate a sum of strengths, with an interval that misses with probability `error`."""
        terms = self._votes.assign(term=self._influences @ weights)
        terms["term"] -= terms["term"].mean()
        by_image = terms.groupby("image")["term"].sum()
        degrees, added = max(1, len(by_image) - 1), self._of_added_votes @ weights
        variance = (by_image**2).sum() * len(by_image) / degrees + (added**2).sum()
        reach = -stdtrit(degrees, error / 2) * sqrt(variance)
        if found := variance_of_judges(terms.groupby(["image", "judge"])["term"].sum().to_dict()):
            reach = hypot(reach, stdtrit(found.degrees, error / 2) * sqrt(found.variance))
        value = float(self.strengths @ weights)
        return value, (value - reach, value + reach)
