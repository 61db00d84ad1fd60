"""How varied a system's captions are (van Miltenburg, Elliott and Vossen 2018).

Length and novelty are means over images, so they have intervals. The other scores count distinct
words, and a resample, which repeats some images and lacks a third of them, always has fewer.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from capstudy.data.image import Image
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.metric import Floats
from capstudy.metrics.resources import ResourceMetric, Resources
from capstudy.store.fingerprint import fingerprint

BLOCK = 1000


def type_token_ratio(tokens: Sequence[Hashable]) -> float | None:
    """Return the percentage of distinct tokens, averaged over the complete blocks of 1,000."""
    starts = range(0, len(tokens) - BLOCK + 1, BLOCK)
    distinct = [len(set(tokens[start : start + BLOCK])) for start in starts]
    return 100 * sum(distinct) / (BLOCK * len(distinct)) if distinct else None


def _types(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in text.split()}


class Diversity(ResourceMetric):
    keys = BUILT_IN["diversity"].titles

    def __init__(self, images: Sequence[Image], resources: Resources) -> None:
        super().__init__(images, resources)
        self._tokenize = resources.language.tokenize_all
        self._training = set(self._tokenize(resources.training or []))
        references = self._tokenize([text for image in images for text in image.references])
        self._learnable = _types(self._training) & _types(references)

    def signature(self) -> dict[str, str]:
        return {"training": fingerprint(sorted(self._training))[:8]} if self._training else {}

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        """Return a row a caption: its length, 1, its length squared, is novel, novelty is known."""
        texts = self._tokenize(captions)
        words = np.array([len(text.split()) for text in texts], np.float64)
        known = np.full_like(words, bool(self._training))
        novel = known * [bool(text) and text not in self._training for text in texts]
        return np.column_stack([words, np.ones_like(words), words**2, novel, known])

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        words, captions, squares, novel, known = np.moveaxis(totals, -1, 0)
        mean = words / captions
        scores = {
            "caption_length": mean,
            "length_spread": np.sqrt(np.maximum(squares / captions - mean**2, 0)),
        }
        return scores | ({"novel_captions": 100 * novel / known} if known.all() else {})

    def extras(self, captions: Sequence[str]) -> dict[str, Any]:
        # A file that is sorted by topic would get low type-token ratios, so the captions are
        # shuffled, in the same way for every system.
        order = np.argsort([fingerprint(image.id) for image in self.images], kind="stable")
        texts = self._tokenize([captions[row] for row in order])
        words = [word for text in texts for word in text.split()]
        covered = len(self._learnable.intersection(words))
        scores = {
            "word_types": len(set(words)),
            "ttr_1": type_token_ratio(words),
            "ttr_2": type_token_ratio(list(pairwise(words))),
            "word_coverage": 100 * covered / len(self._learnable) if self._learnable else None,
        }
        return {
            "whole_set": {key: float(score) for key, score in scores.items() if score is not None}
        }
