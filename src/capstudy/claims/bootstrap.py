"""The difference between two systems, under resampling of the images and of the training seeds."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from capstudy.claims.stored import Estimate
from capstudy.metrics.metric import Floats
from capstudy.metrics.resampling import resampled_totals
from capstudy.store.fingerprint import fingerprint

# The corrected intervals end far out in the tails, where a thousand would leave one resample.
RESAMPLES = 10_000


@dataclass(frozen=True)
class Side:
    """A system's additive statistics, (images, width) for each of its trained models.

    Its score is the mean over the models. Sides of one `name` have the same models, and so are
    given the same draws of seeds.
    """

    name: str
    models: Sequence[Floats]
    score: Callable[[Floats], Floats]

    @property
    def observed(self) -> float:
        return float(np.mean([self.score(model.sum(0)) for model in self.models]))

    def resampled(self, totals: Sequence[Floats]) -> Floats:
        """`totals` are each model's, (resamples, width)."""
        scores = np.stack([self.score(own) for own in totals], axis=1)
        random, seeds = np.random.default_rng(int(fingerprint(self.name), 16)), len(totals)
        # The mean of n draws would have only (n - 1) / n of the variance of a mean of n seeds.
        drawn = random.integers(seeds, size=(len(scores), max(1, seeds - 1)))
        return np.take_along_axis(scores, drawn, axis=1).mean(1)


def estimates(
    pairs: Mapping[str, tuple[Side, Side]], resamples: int = RESAMPLES
) -> dict[str, Estimate]:
    """Percentile intervals that hold together with 95% confidence, by Bonferroni's correction."""
    # Drawing is most of the work, and the draws depend only on the number of images.
    by_size, found = defaultdict(list), {}
    for name, sides in pairs.items():
        by_size[len(sides[0].models[0])].append(name)
    for names in by_size.values():
        arrays = [model for name in names for side in pairs[name] for model in side.models]
        totals = iter(resampled_totals(arrays, 0, resamples))
        for name in names:
            one, other = (
                side.resampled([next(totals) for _ in side.models]) for side in pairs[name]
            )
            tail = 2.5 / len(pairs)
            low, high = np.nanpercentile(one - other, [tail, 100 - tail]).tolist()
            found[name] = Estimate(pairs[name][0].observed - pairs[name][1].observed, low, high)
    return found
