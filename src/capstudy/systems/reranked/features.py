"""The features that MERT weighs (Fang et al. 2015), and the captions that weights pick."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.systems.reranked.lists import image_starts

_MOST_COVERED = 10
_FIRST_PASS = "first_pass"


def list_features(part: pd.DataFrame, length_only: bool = False) -> pd.DataFrame:
    """Build MERT's features: the language model's, and then the rescorers' columns.

    MERT's first start puts all the weight on the first feature.

    In a shortlist, the first pass's score stands for all that it weighed.
    """
    scores = {
        column: part[column] for column in part if column.startswith("score:") and not length_only
    }
    first = _FIRST_PASS if _FIRST_PASS in part else "log_prob"
    features = {first: part[first], "length": part["length"]}
    if first != _FIRST_PASS and not length_only:
        covered = part["covered"].clip(upper=_MOST_COVERED)
        features |= {
            "log_prob_per_word": part["log_prob"] / part["length"],
            "log_rank": np.log(part["rank"]),
            **{f"covers_{count}": covered == count for count in range(_MOST_COVERED + 1)},
        }
    return pd.DataFrame(features | scores).astype(np.float32)


def pick(parts: Iterable[pd.DataFrame], weights: Mapping[str, float]) -> dict[str, str]:
    """Pick each image's caption with the highest weighted sum. The likelier caption wins a tie."""
    captions: dict[str, str] = {}
    for part in parts:
        sums = _sums(part, weights)
        rows = [start + sums[start:end].argmax() for start, end in pairwise(image_starts(part))]
        captions |= dict(zip(part["image_id"].iloc[rows], part["caption"].iloc[rows], strict=True))
    return captions


def best_few(part: pd.DataFrame, weights: Mapping[str, float], count: int) -> pd.DataFrame:
    """Keep the `count` candidates of each list that have the highest weighted sums.

    The sums become the column `first_pass`, which replaces the rescorers' columns.
    """
    scored = part.filter(regex="^(?!score:)").assign(**{_FIRST_PASS: _sums(part, weights)})
    return scored[
        scored.groupby("image")[_FIRST_PASS].rank(method="first", ascending=False) <= count
    ]


def _sums(part: pd.DataFrame, weights: Mapping[str, float]) -> NDArray[np.float64]:
    return list_features(part)[list(weights)].to_numpy() @ np.array(list(weights.values()))
