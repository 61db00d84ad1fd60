"""The part of the browser's data that needs no study: captions, their scores, and references."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from capstudy.metrics.catalogue import UNRANKED

if TYPE_CHECKING:
    from capstudy.metrics.metric import Floats
    from capstudy.metrics.statistics import Statistics

# The browser hides these of the COCO toolkit's scores, because CIDEr-D says more about one image.
_TOOLKITS = ("bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l")


class Shown(NamedTuple):
    key: str
    title: str
    colour: str
    captions: Sequence[str]
    statistics: "Statistics"


class Texts:
    """Numbers the distinct texts. Captions repeat so often that the page gets each only once."""

    def __init__(self) -> None:
        self.numbers = defaultdict[str, int](count().__next__)

    def __call__(self, texts: Iterable[str]) -> list[int]:
        return [self.numbers[text] for text in texts]


def caption_data(
    ids: Sequence[str], systems: Sequence[Shown], references: Sequence[Sequence[str]], texts: Texts
) -> dict[str, Any]:
    """Return the browser's captions, scores and references, in lists with an entry per image.

    The caller adds the key `texts`, once it has numbered every text.
    """
    scores = [system.statistics.per_image() for system in systems]
    metrics = [
        {"key": key, "title": title, "sign": -1 if key in metric.lower_is_better else 1}
        for metric in systems[0].statistics.metrics
        for key, title in metric.titles.items()
        if all(key in per_image for per_image in scores)
        and key not in UNRANKED
        and not key.startswith("spice_")
    ]
    metrics = [metric for metric in metrics if metric["key"] not in _TOOLKITS] or metrics[-1:]
    return {
        "ids": list(ids),
        "metrics": metrics,
        "references": list(map(texts, references)),
        "systems": [
            {
                "key": system.key,
                "name": system.title,
                "colour": system.colour,
                "captions": texts(system.captions),
                "scores": [_rounded(per_image[str(metric["key"])]) for metric in metrics],
                "reasons": texts(system.statistics.reasons),
                "invented": system.statistics.invented,
            }
            for system, per_image in zip(systems, scores, strict=True)
        ],
    }


def _rounded(scores: "Floats") -> list[float | None]:
    """Round each image's score. An image that has none gets None, which is not a zero."""
    return [None if math.isnan(score) else score for score in scores.round(2).tolist()]
