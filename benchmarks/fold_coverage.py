"""How often a cross-validation's interval holds the true difference: fold_coverage.py [STUDIES]

The two "systems" are ridge regressions with a weak and a strong penalty, really trained in each of
four folds, and an "image's score" is minus its squared error. The true difference is the mean over
all the simulated studies: that of the two methods, on a training set of this size.
"""

import sys

import numpy as np

from capstudy.claims.intervals import Contrast, Side, half_width, measure, pooled

IMAGES, FOLDS, RESAMPLES = 400, 4, 300


def mean(totals):
    return totals[..., 0] / totals[..., 1]


def study(random, width, noise):
    """With more inputs, the training set matters more. `noise` is that of a training run."""
    inputs = random.normal(size=(IMAGES, width))
    targets = inputs.sum(1) / width**0.5 + random.normal(size=IMAGES)
    folds = []
    for test in np.split(np.arange(IMAGES), FOLDS):
        x, y, sides = np.delete(inputs, test, 0), np.delete(targets, test), []
        for penalty in (1, 100):
            weights = np.linalg.solve(x.T @ x + penalty * np.eye(width), x.T @ y)
            scores = random.normal(0, noise) - (inputs[test] @ weights - targets[test]) ** 2
            counted = np.column_stack([scores, np.ones(len(test))])
            sides.append(Side(str(penalty), [counted], mean, np.arange(len(test))))
        folds.append(Contrast(sides))
    return pooled(folds, [IMAGES // FOLDS] * FOLDS, 1 / (FOLDS - 1))


def simulate(width, noise, studies):
    """The coverage of 95% intervals in percent: ours, and from the images alone."""
    random = np.random.default_rng([width, round(100 * noise)])
    measured = measure([study(random, width, noise) for _ in range(studies)], RESAMPLES)
    truth = np.mean([measurement.difference for measurement in measured])
    return [
        100
        * np.mean(
            [
                abs(measurement.difference - truth) <= half_width(measurement.terms, 0.05)
                for measurement in kind
            ]
        )
        for kind in (measured, [measurement.without("seeds", "folds") for measurement in measured])
    ]


if __name__ == "__main__":
    print("inputs  noise  coverage  from the images alone")
    for width in (10, 100):
        for noise in (0, 0.1, 1):
            found = simulate(width, noise, int(sys.argv[1]) if sys.argv[1:] else 1000)
            print("{:6}{:7}{:10.1f}{:23.1f}".format(width, noise, *found), flush=True)
