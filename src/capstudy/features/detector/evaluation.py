"""Average precision of each word."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.features.detector.calibration import credit, envelope, precision_curve
from capstudy.store.format import Format

# word, images (that use it), model, ap, ap_fang; times 100, on the test split.
AVERAGE_PRECISION = Format("average-precision", 1)
# word, image_id, probability, mentioned, cells (each region's probability, row by row), and
# picture (a PNG of what the network saw).
HEAT_MAPS = Format("heat-maps", 1)


def average_precision(
    models: Mapping[str, NDArray[np.float32]],
    mentions: NDArray[np.int16],
    captions: NDArray[np.intp],
    words: Sequence[str],
) -> pd.DataFrame:
    """Score each model's probabilities (images, words), and chance, which ties all images.

    `ap` is the usual average precision; a word is in an image if any caption uses it. `ap_fang`
    is that of Fang et al., which weighs an image by its captions and takes the curve's envelope.
    A word that no caption of the split uses has no AP.
    """
    rows = []
    for model, scores in {"chance": np.zeros(mentions.shape, np.float32), **models}.items():
        for word in np.flatnonzero(mentions.any(0)).tolist():
            used = (mentions[:, word] > 0).astype(float)
            order, precision = precision_curve(scores[:, word], used, 1 - used)
            plain = np.average(precision, weights=used[order])
            true, false = credit(mentions[:, word], captions)
            order, precision = precision_curve(scores[:, word], true, false)
            weighted = np.average(envelope(precision), weights=true[order])
            rows.append((words[word], int(used.sum()), model, 100 * plain, 100 * weighted))
    return pd.DataFrame(rows, columns=["word", "images", "model", "ap", "ap_fang"])
