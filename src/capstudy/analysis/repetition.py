"""Captions that repeat each other, or the training set (Devlin et al., section 4.1)."""

from collections import Counter
from collections.abc import Sequence, Set

import numpy as np
from numpy.typing import NDArray

from capstudy.data.sampling import shuffled
from capstudy.data.stored import SplitCaptions


def unique_share(tokens: Sequence[str]) -> float:
    """Return the number of distinct captions, as a percentage of all captions."""
    return 100 * len(set(tokens)) / len(tokens)


def uniqueness(tokens: Sequence[str]) -> NDArray[np.float64]:
    """Return a value for each caption, whose mean is the share of unique captions.

    Leaving a caption out lowers the number of distinct ones only if no other equals it. The values
    vary as that does, so resampling them gives the jackknife's variance. That errs on the large
    side (Efron and Stein 1981).
    """
    counts = Counter(tokens)
    is_single = np.array([counts[caption] == 1 for caption in tokens], float)
    return is_single + (len(counts) - is_single.sum()) / len(tokens)


def seen_in(training: Set[str], tokens: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([caption in training for caption in tokens])


def one_human_each(split: SplitCaptions, seed: int) -> list[str]:
    """Choose one tokenized reference of each image by the seed, for a table's human row."""
    return [
        references[shuffled(len(references), seed, "human row", image_id)[0]]
        for image_id, references in zip(split.image_ids, split.by_image(split.tokens), strict=True)
    ]
