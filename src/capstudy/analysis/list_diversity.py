"""How much the candidates of an n-best list differ (Devlin et al., footnote 8)."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from capstudy.store.format import Format

# model, image_id, candidates, words, four_grams.
LIST_DIVERSITY = Format("list-diversity", 1)
# About this many validation images are searched, as a list of 500 is slow to find with a network.
IMAGES = 100


def diversity_of(model: str, lists: Iterable[pd.DataFrame]) -> Iterator[dict[str, object]]:
    """Count the candidates, distinct words and distinct 4-grams in each image's list."""
    for image, rows in pd.concat(lists).groupby("image_id", sort=False):
        captions = [caption.split() for caption in rows["caption"]]
        counts = {"words": _distinct(captions, 1), "four_grams": _distinct(captions, 4)}
        yield {"model": model, "image_id": image, "candidates": len(captions), **counts}


def _distinct(captions: Sequence[Sequence[str]], order: int) -> int:
    starts = ((words, at) for words in captions for at in range(len(words) - order + 1))
    return len({tuple(words[at : at + order]) for words, at in starts})
