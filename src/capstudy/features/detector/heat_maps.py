"""Where in an image a word fires."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from capstudy.data.photographs import load_image
from capstudy.data.sampling import shuffled
from capstudy.features.backbones.base import Backbone
from capstudy.features.detector.bags import Bags
from capstudy.features.detector.model import WordDetector, noisy_or

WORDS, IMAGES_A_WORD, _CANDIDATES = 6, 3, 30


def choose_examples(
    scores: pd.DataFrame,
    probabilities: NDArray[np.float32],
    words: list[str],
    seed: int,
    function_words: Collection[str],
) -> tuple[list[int], list[int]]:
    """Choose the examples for heat maps, and return their words' columns and their images' rows.

    The words are a seeded sample of those furthest above chance. Each comes with the images in
    which it is likeliest.
    """
    ap = scores[~scores["word"].isin(function_words)].pivot(
        index="word", columns="model", values="ap"
    )
    # A word that two or three images use can be perfect by luck.
    common = ap[ap["chance"] >= min(1.0, ap["chance"].median())]
    candidates = (common["detector"] - common["chance"]).nlargest(_CANDIDATES).index
    picks = shuffled(len(candidates), seed, "heat maps")[:WORDS]
    columns = [words.index(candidates[pick]) for pick in picks]
    rows = np.argsort(-probabilities[:, columns], axis=0, kind="stable")[:IMAGES_A_WORD].T
    return np.repeat(columns, rows.shape[1]).tolist(), rows.ravel().tolist()


@torch.no_grad()
def heat_maps(
    detector: WordDetector,
    bags: Bags,
    backbone: Backbone,
    paths: Sequence[Path],
    columns: Sequence[int],
    rows: Sequence[int],
) -> pd.DataFrame:
    """For each word and image: the regions' probabilities, and the picture that they tile."""
    maps = []
    batches = bags.load([np.array([row]) for row in rows])
    for path, column, inputs in zip(paths, columns, batches, strict=True):
        logits = detector(inputs)[:, :, [column]]
        seen = inputs[0] if detector.backbone else backbone.preprocess(load_image(path))
        maps.append(
            {
                "word": detector.config.words[column],
                "probability": noisy_or(logits)[0].exp().item(),
                "cells": logits.sigmoid().flatten().tolist(),
                "picture": backbone.as_picture(seen),
            }
        )
    return pd.DataFrame(maps)
