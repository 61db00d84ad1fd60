"""How often the intervals of human judgments hold the truth: judged_coverage.py [ROUNDS]

In each simulated round, a judge prefers the system's caption with a chance that is the sum of the
image's part and the judge's own lean. Neither side is better, so the truth is 50%. The last lines
take the rounds that `capstudy judge plan` asks for, and count how often they detect the preference.
"""

import sys
from functools import partial

import numpy as np
from scipy.optimize import brentq

from capstudy.human.intervals import judged_percentage
from capstudy.human.planning import Design
from capstudy.human.tally import Tally
from capstudy.study.human import CrowdSettings, RoundSettings

# Images, judgments of each, and judges.
SIZES = [(300, 3, 3), (300, 5, 5), (300, 5, 25), (1000, 5, 84), (600, 1, 10)]
# The standard deviation of the images' chances, and those of the judges' leans.
OF_IMAGES, SPREADS = 0.15, (0, 0.1)


def wins(random, images, votes, judges, spread, chance=0.5):
    """Each image's judges, who have equal shares, and whether each prefers the system."""
    load, voters = np.zeros(judges), []
    for _ in range(images):
        voters.append(np.argsort(load + random.random(judges))[:votes])
        load[voters[-1]] += 1
    chances = random.normal(chance, OF_IMAGES, (images, 1))
    chances = chances + random.normal(0, spread, judges)[np.array(voters)]
    return np.array(voters), random.random(chances.shape) < chances


def majority(votes):
    return float(2 * votes.count("better") > len(votes))


def intervals(voters, won):
    """For judges and images, and for the images alone."""
    votes = {"a": {str(n): row for n, row in enumerate(np.where(won, "better", "worse").tolist())}}
    named = {"a": {str(n): row for n, row in enumerate(voters.tolist())}}
    counts = partial(Tally, "", won.size, votes, won.size, voters.max() + 1, [], 0)
    return [
        judged_percentage(counts(known_voters), "a", majority)[1] for known_voters in (named, {})
    ]


def chance_for(preference, votes, spread):
    """The mean chance of a vote at which the system wins that share of the images."""
    random = np.random.default_rng(0)
    shape = (200_000, votes)
    bars = random.random(shape) - random.normal(0, spread, shape)
    bars -= random.normal(0, OF_IMAGES, (shape[0], 1))
    return brentq(lambda chance: np.mean(np.median(bars, axis=1) < chance) - preference, 0, 1)


def main(rounds=300):
    random = np.random.default_rng(0)
    print("images  votes  judges  spread  covered  by images alone  width  by images alone")
    for (images, votes, judges), spread in (
        (size, deviation) for size in SIZES for deviation in SPREADS
    ):
        drawn = (wins(random, images, votes, judges, spread) for _ in range(rounds))
        low, high = np.array([intervals(*simulated) for simulated in drawn]).transpose(2, 0, 1)
        covered, width = 100 * ((low <= 50) & (high >= 50)).mean(0), (high - low).mean(0)
        print(
            f"{images:6}  {votes:5}  {judges:6}  {100 * spread:6.0f}  {covered[0]:7.1f}  "
            f"{covered[1]:15.1f}  {width[0]:5.1f}  {width[1]:15.1f}"
        )
    for preference, votes in [(0.6, 5), (0.6, 1), (0.7, 3)]:
        settings = RoundSettings(systems=("a",), judgments=votes)
        design = Design(settings, "pairwise", CrowdSettings(), 8, 0.1)
        work, chance = (
            design.work(design.images_for(preference)),
            chance_for(preference, votes, 0.1),
        )
        size = work.images, votes, work.participants
        lows = [intervals(*wins(random, *size, 0.1, chance))[0][0] for _ in range(rounds)]
        print(f"{preference:.0%} is detected {np.mean(np.array(lows) > 50):.0%} of times by {work}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
