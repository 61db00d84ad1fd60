"""The features that MERT weighs (Fang et al. 2015), and the captions that weights pick."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from capstudy.systems.reranked.lists import image_starts

_MOST_COVERED = 10


def list_features(part: pd.DataFrame, length_only: bool = False) -> pd.DataFrame:
    """The model's own features, then the scorers' columns. The first is the log-probability."""
    features = {"log_prob": part["log_prob"], "length": part["length"]}
    if not length_only:
        covered = part["covered"].clip(upper=_MOST_COVERED)
        features |= {
            "log_prob_per_word": part["log_prob"] / part["length"],
            "log_rank": np.log(part["rank"]),
            **{f"covers_{count}": covered == count for count in range(_MOST_COVERED + 1)},
            **{name: part[name] for name in part if name.startswith("score:")},
        }
    return pd.DataFrame(features).astype(np.float32)


def pick(parts: Iterable[pd.DataFrame], weights: Mapping[str, float]) -> dict[str, str]:
    """Each image's caption of highest weighted sum. Of equals, the likelier wins."""
    captions: dict[str, str] = {}
    for part in parts:
        sums = list_features(part)[list(weights)].to_numpy() @ np.array(list(weights.values()))
        rows = [start + sums[start:end].argmax() for start, end in pairwise(image_starts(part))]
        captions |= dict(zip(part["image_id"].iloc[rows], part["caption"].iloc[rows], strict=True))
    return captions
