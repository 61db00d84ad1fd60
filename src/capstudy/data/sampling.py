"""Seeded choices among a split's images and captions."""

from collections.abc import Sequence

import pandas as pd

from capstudy.store.fingerprint import fingerprint


def shuffled(count: int, seed: int, *purpose: str) -> list[int]:
    """Return 0..count-1 in an order set only by the seed and the purpose, such as an image's id."""
    return sorted(range(count), key=lambda item: fingerprint(seed, purpose, item))


def sample_images(image_ids: Sequence[str], count: int, seed: int, purpose: str) -> list[int]:
    """Return the rows of `count` images. Adding or removing images does not reshuffle the rest."""
    order = sorted(
        range(len(image_ids)), key=lambda row: fingerprint(seed, purpose, image_ids[row])
    )
    return order[:count]


def sample_references(captions: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """At most `count` of each image's captions, in their order."""
    kept = [
        rows[place]
        for image_id, rows in captions.groupby("image_id", sort=False).indices.items()
        for place in shuffled(len(rows), seed, "references", image_id)[:count]
    ]
    return captions.iloc[sorted(kept)]
