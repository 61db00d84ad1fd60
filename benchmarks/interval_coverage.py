"""How often the verdicts' intervals hold the true difference: interval_coverage.py [STUDIES]

Each simulated study tests a family of ten claims on 200 images, and no two systems truly differ.
An image's score is its difficulty, plus a part for the system, plus a part for the seed on that
image, all skewed; plus the seed's own effect on every image. That effect's standard deviation is
the seed noise, in standard errors of the images.
"""

import sys
from itertools import combinations, product

import numpy as np
from scipy.special import stdtrit

from capstudy.claims.intervals import Contrast, Side, error_of_each, half_width, measure

IMAGES, CLAIMS, RESAMPLES = 200, 10, 500
STANDARD_ERROR = (2 / IMAGES) ** 0.5
# In `alike` the claims are all pairs of five systems. In the others they share no system, and the
# rival has a fifth of the seed noise, or has no seeds.
DESIGNS = ("alike", "lopsided", "unseeded")


def mean(totals):
    return totals[..., 0] / totals[..., 1]


def study(random, design, seeds, noise):
    difficulty = random.gamma(2, 2, IMAGES)

    def system(name, seeds, noise):
        scores = difficulty + random.gamma(4, 0.5, IMAGES) + random.gamma(4, 0.5, (seeds, IMAGES))
        scores += random.normal(0, noise * STANDARD_ERROR, (seeds, 1))
        return Side(name, np.stack([scores, np.ones_like(scores)], -1), mean, np.arange(IMAGES))

    if design == "alike":
        return [
            Contrast(two) for two in combinations([system(n, seeds, noise) for n in "abcde"], 2)
        ]
    rival = (seeds, noise / 5) if design == "lopsided" else (1, 0)
    return [Contrast([system("a", seeds, noise), system("b", *rival)]) for _ in range(CLAIMS)]


def satterthwaite(terms, error):
    """The usual t interval, for comparison."""
    variance = sum(term.variance for term in terms)
    degrees = variance**2 / sum(term.variance**2 / term.degrees for term in terms)
    return -stdtrit(degrees, error / 2) * variance**0.5


def simulate(design, seeds, noise, studies):
    """In percent: a single interval's coverage and the family's error; then Satterthwaite's."""
    random, found = np.random.default_rng([DESIGNS.index(design), seeds, noise]), []
    for first in range(0, studies, 50):
        # Studies are measured fifty at a time, because drawing the resamples is most of the work.
        several = (study(random, design, seeds, noise) for _ in range(min(50, studies - first)))
        measured = measure([claim for study_claims in several for claim in study_claims], RESAMPLES)
        for family in (measured[at : at + CLAIMS] for at in range(0, len(measured), CLAIMS)):
            error = error_of_each(family)
            for reach in (half_width, satterthwaite):
                covered = [
                    abs(measurement.difference) <= reach(measurement.terms, 0.05)
                    for measurement in family
                ]
                wrong = any(
                    abs(measurement.difference) > reach(measurement.terms, error)
                    for measurement in family
                )
                found += [sum(covered) / CLAIMS, wrong]
    return 100 * np.reshape(found, (studies, 4)).mean(0)


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 500
    print("design    seeds  noise  coverage  family's error  Satterthwaite's: coverage  error")
    for cell in product(DESIGNS, (2, 3, 4, 5), (0, 1, 3, 30)):
        line = "{:<10}{:5}{:7}{:10.1f}{:16.1f}{:27.1f}{:7.1f}"
        print(line.format(*cell, *simulate(*cell, studies)), flush=True)
