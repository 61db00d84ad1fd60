"""From probabilities to detected words, by precision on the validation split (Fang et al.)."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from capstudy.features.detector.labels import FUNCTION_WORDS, content_columns
from capstudy.store.format import Format

# (words, 2, validation images): rising probabilities, and the precision that each stands for.
CALIBRATION = Format("calibration", 1)
MINIMUM_CONTENT_WORDS = 3


def credit(
    mentions: NDArray[np.int16], captions: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the true and the false positives that detecting a word in an image adds.

    If c of the image's n captions use the word, the true positives are c (n - 1) / n. The false
    positives are 1 if c = 0, and 1 / n if c = 1. An image with a single caption counts plainly as
    right or wrong.
    """
    held_out = np.where(captions > 1, 1 / captions, 0)
    return mentions * (1 - held_out), (mentions == 0) + (mentions == 1) * held_out


def precision_curve(
    scores: NDArray[np.float32], true: NDArray[np.float64], false: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return one word's images by falling score, and the precision at each image's score.

    The precision at a score is that of all the images that score at least as high.
    """
    order = np.argsort(-scores, kind="stable")
    last_of_tie = np.searchsorted(-scores[order], -scores[order], side="right") - 1
    hits = np.cumsum(true[order])
    return order, (hits / (hits + np.cumsum(false[order])))[last_of_tie]


def envelope(precision: NDArray[np.float64]) -> NDArray[np.float64]:
    """Make precision never rise as the score falls."""
    return np.maximum.accumulate(precision[::-1])[::-1]


def calibrate(
    probabilities: NDArray[np.float32], mentions: NDArray[np.int16], captions: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Return each word's curve from probability to precision, in the layout of `CALIBRATION`.

    `captions` holds each validation image's number of captions.
    """
    curves = np.empty((probabilities.shape[1], 2, len(probabilities)), np.float32)
    for word, scores in enumerate(probabilities.T):
        order, precision = precision_curve(scores, *credit(mentions[:, word], captions))
        curves[word] = scores[order][::-1], envelope(precision)[::-1]
    return curves


def detected_words(
    probabilities: NDArray[np.float32],
    curves: NDArray[np.float32] | None,
    words: Sequence[str],
    threshold: float,
    function_words: Collection[str] = FUNCTION_WORDS,
) -> NDArray[np.bool_]:
    """Return which words are detected in each image, as an array (images, words).

    A word is detected if its precision reaches `threshold`, or without `curves` if its probability
    does. Every image also gets at least three content words.
    """
    precision = probabilities.astype(np.float32)
    for word, (scores, precisions) in enumerate(() if curves is None else curves):
        precision[:, word] = np.interp(probabilities[:, word], scores, precisions)
    detected = precision >= threshold
    content = content_columns(words, function_words)
    for image in np.flatnonzero(detected[:, content].sum(1) < MINIMUM_CONTENT_WORDS):
        ranking = np.lexsort((-probabilities[image, content], -precision[image, content]))
        detected[image, content[ranking[:MINIMUM_CONTENT_WORDS]]] = True
    return detected
