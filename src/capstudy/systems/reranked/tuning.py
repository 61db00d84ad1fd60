"""Lists against references: the weights that validation chooses, and the oracle's picks."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from capstudy.data.stored import SplitCaptions
from capstudy.metrics.metric import Floats
from capstudy.metrics.objectives import OBJECTIVES
from capstudy.systems.reranked.features import list_features
from capstudy.systems.reranked.lists import image_starts
from capstudy.systems.reranked.mert import Candidates, mert
from capstudy.systems.reranked.settings import Mert

_ORACLE_PASSES = 2


class Objective:
    """One corpus score against a split's references."""

    def __init__(self, references: SplitCaptions, key: str) -> None:
        self.key, self.metric = key, OBJECTIVES[key](references.by_image(references.tokens))

    def statistics(self, part: pd.DataFrame) -> Floats:
        return self.metric.token_statistics(part["caption"].tolist(), part["image"].to_numpy())

    def __call__(self, totals: Floats) -> Floats:
        return self.metric.scores(totals)[self.key]


def tune(
    parts: Iterable[pd.DataFrame],
    count: int,
    references: SplitCaptions,
    settings: Mert,
    length_only: bool,
) -> dict[str, Any]:
    """Run MERT on lists of `count` candidates in all, and return the `WEIGHTS` record.

    Only the candidates' features and statistics are kept in memory, and not their text.
    """
    objective, end, starts = Objective(references, settings.tune_for), 0, [0]
    for part in parts:
        part_features, counts = list_features(part, length_only), objective.statistics(part)
        if not end:
            features = np.empty((part_features.shape[1], count), np.float32)
            statistics = np.empty((count, counts.shape[1]), np.float32)
        start, end = end, end + len(part)
        features[:, start:end], statistics[start:end] = part_features.to_numpy().T, counts
        starts.extend(start + image_starts(part)[1:])
    candidates = Candidates(features, statistics, np.array(starts), objective)
    weights, scores = mert(candidates, settings.restarts, settings.seed)
    return {
        "weights": dict(zip(part_features.columns, weights.tolist(), strict=True)),
        "tune_for": settings.tune_for,
        "validation": max(scores),
        "starts": scores,
    }


def oracle_captions(
    read: Callable[[], Iterable[pd.DataFrame]], references: SplitCaptions, key: str
) -> list[str]:
    """Pick each image's best candidate, with the references in hand.

    Each image in turn takes the candidate that does most for the corpus score, given the other
    images' picks. For CIDEr-D this reaches the maximum. BLEU is not a sum over images, so its
    maximum may lie a little higher.
    """
    objective = Objective(references, key)
    captions = [""] * len(references.image_ids)
    picked = objective.metric.token_statistics(captions) * 0
    total = picked.sum(axis=0)
    for _ in range(_ORACLE_PASSES):
        for part in read():
            statistics = objective.statistics(part)
            for start, end in pairwise(image_starts(part)):
                image = part["image"].iat[start]
                others = total - picked[image]
                best = start + objective(others + statistics[start:end]).argmax()
                captions[image], picked[image] = part["caption"].iat[best], statistics[best]
                total = others + picked[image]
    return captions
