"""Fit RefSigLIP's weights, and print them: fit_refsiglip.py FLICKR8K

It reads CrowdFlower's ratings of the first 500 rated images, in the order of their names, and no
other rating. The fit is a logistic regression on the share of yes, with no penalty.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from capstudy.data.folders import image_files
from capstudy.data.image import Image
from capstudy.data.rated_pairs import read_crowdflower
from capstudy.metrics.embeddings.siglip import RefSiglip
from capstudy.metrics.resources import Resources

folder = Path(sys.argv[1])
rated = read_crowdflower(folder / "CrowdFlowerAnnotations.txt", folder / "Flickr8k.token.txt")
first = set(sorted({pair.image for pair in rated.pairs})[:500])
pairs = [pair for pair in rated.pairs if pair.image in first]
files = image_files(folder, [pair.image for pair in pairs])
images = [Image(pair.image, file, pair.references) for pair, file in zip(pairs, files, strict=True)]
captions, yes = [pair.caption for pair in pairs], np.array([pair.ratings[0] for pair in pairs])

metric = RefSiglip(images, Resources())
metric.statistics(captions, images)  # stores the vectors
features = np.column_stack([metric.features(captions, images), np.ones(len(pairs))])


def cross_entropy(weights):
    logits = features @ weights
    gradient = features.T @ (1 / (1 + np.exp(-logits)) - yes)
    return (np.logaddexp(0, logits) - yes * logits).sum(), gradient


*weights, bias = minimize(cross_entropy, np.zeros(4), jac=True).x.round(2).tolist()
print(f"{len(pairs):,} pairs: weights, bias = {tuple(weights)}, {bias}")
