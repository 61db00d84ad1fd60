"""How alike two training captions are: n-gram F-score, or CIDEr-D.

Both rest on clipped n-gram matches. Numbering each n-gram's first, second... occurrence in a
caption as a feature of its own turns the clipping into plain set intersection.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.metrics.compiled import compiled

ORDERS = 4
_SIGMA = 6.0
# An n-gram is common if more than one in this many of a pool's captions hold it.
_COMMON = 24


class CaptionIndex(NamedTuple):
    """Caption c has the entries `starts[c]:starts[c + 1]` of features, orders and weights."""

    starts: NDArray[np.int64]
    features: NDArray[np.int32]
    orders: NDArray[np.uint8]
    # What a match with this entry adds, when its caption is the one compared against.
    weights: NDArray[np.float64]
    # (captions, ORDERS): the number of n-grams, or for CIDEr the norm of their tf-idf vector.
    sizes: NDArray[np.float64]
    lengths: NDArray[np.int64]
    is_cider: bool


def index_captions(tokens: Sequence[str], owners: NDArray[np.intp], kind: str) -> CaptionIndex:
    """Index the captions' n-grams for `similarities`.

    `owners` gives each caption's image, because CIDEr's document frequencies count images.
    """
    split = [caption.split() for caption in tokens]
    lengths = np.array([len(caption) for caption in split], np.int64)
    words = pd.factorize(np.array([word for caption in split for word in caption], object))[0]
    caption_of = np.repeat(np.arange(len(split)), lengths)
    words_left = np.cumsum(lengths)[caption_of] - np.arange(len(words))

    sizes = np.zeros((len(split), ORDERS))
    entries, used = [], 0
    positions, grams = np.arange(len(words)), np.zeros(len(words), np.int64)
    for order in range(ORDERS):
        fits = words_left[positions] > order
        positions = positions[fits]
        grams = _pair_ids(grams[fits], words[positions + order])
        captions = caption_of[positions]
        same = pd.Series(grams).groupby(_pair_ids(captions, grams))
        features = used + _pair_ids(grams, same.cumcount().to_numpy())
        used += len(features)
        weights = np.ones(len(grams))
        if kind == "cider":
            first_in_image = ~pd.Series(_pair_ids(owners[captions], grams)).duplicated().to_numpy()
            idf = np.log((owners.max() + 1) / np.bincount(grams[first_in_image]))[grams]
            weights = same.transform("size").to_numpy() * idf**2
            sizes[:, order] = np.sqrt(np.bincount(captions, weights, len(split)))
            weights = weights / np.maximum(sizes[captions, order], 1e-300)
        else:
            sizes[:, order] = np.bincount(captions, minlength=len(split))
        entries.append((captions, features, np.full(len(grams), order, np.uint8), weights))

    captions, features, orders, weights = map(np.concatenate, zip(*entries, strict=True))
    by_caption = np.argsort(captions, kind="stable")
    return CaptionIndex(
        np.searchsorted(captions[by_caption], np.arange(len(split) + 1)),
        pd.factorize(features[by_caption])[0].astype(np.int32),
        orders[by_caption],
        weights[by_caption],
        sizes,
        lengths,
        kind == "cider",
    )


def _pair_ids(left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.int64]:
    """Number the distinct pairs from 0."""
    return pd.factorize(left.astype(np.int64) << 32 | right)[0]


class _Postings(NamedTuple):
    """An inverted index of a pool's features.

    The pool's i-th entry has the feature f = `features[i]`. The members of the pool that hold f are
    `holders[starts[f]:starts[f + 1]]`, and for CIDEr-D `weights` has their weights.
    """

    features: NDArray[np.uint32]
    starts: NDArray[np.uint32]
    holders: NDArray[np.uint32]
    weights: NDArray[np.float64]


def similarities(index: CaptionIndex, pool: NDArray[np.int64]) -> NDArray[np.float64]:
    """Compute the similarities (pool, pool), in [0, 1]. Row a, column b scores a against b."""
    entries = int((index.starts[pool + 1] - index.starts[pool]).sum())
    postings, lengths = _postings(index, pool, entries), index.lengths[pool]
    # The length penalty, and what a match is worth, need be found only once for each length.
    distinct, places = np.unique(lengths, return_inverse=True)
    if index.is_cider:
        penalties = np.exp(-((distinct[:, None] - lengths) ** 2) / (2 * _SIGMA**2)) / ORDERS
        return _ciders(index, pool, postings, penalties, places)
    common = np.flatnonzero(np.diff(postings.starts) > len(pool) // _COMMON)
    return _f_scores(index, pool, postings, common, distinct, places)


@compiled
def _f_scores(
    index: CaptionIndex,
    pool: NDArray[np.int64],
    postings: _Postings,
    common: NDArray[np.int64],
    lengths: NDArray[np.int64],
    places: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Score each pair by the mean over n of 2 matches / (n-grams of a + n-grams of b).

    Caption a has the length `lengths[places[a]]`.
    """
    size, (features, starts, holders, _) = len(pool), postings
    row_of, held = _common_features(postings, common, size)
    worth = np.empty((len(lengths), ORDERS, size))
    for place, length in enumerate(lengths):
        for order in range(ORDERS):
            for b in range(size):
                both = length - order + index.sizes[pool[b], order]
                worth[place, order, b] = 2 / ORDERS / max(1, both)

    result, matches, entry = np.empty((size, size)), np.empty((ORDERS, size), np.uint16), 0
    for a, place in enumerate(places):
        matches.fill(0)
        for order in index.orders[index.starts[pool[a]] : index.starts[pool[a] + 1]]:
            feature = features[entry]
            entry += 1
            row = row_of[feature]
            if row >= 0:
                for b in range(size):
                    matches[order, b] += held[row, b]
            else:
                for posting in range(starts[feature], starts[feature + 1]):
                    matches[order, holders[posting]] += 1
        for b in range(size):
            total = 0.0
            for order in range(ORDERS):
                total += matches[order, b] * worth[place, order, b]
            result[a, b] = total
    return result


@compiled
def _common_features(
    postings: _Postings, common: NDArray[np.int64], size: int
) -> tuple[NDArray[np.int32], NDArray[np.uint16]]:
    """Make a row of 0 and 1 for each common feature, marking the captions that hold it.

    Most matches come from a few n-grams, and adding such a row is faster than walking a list of
    holders. Returns the number of each feature's row, or -1 if it has none, and the rows.
    """
    _, starts, holders, _ = postings
    row_of, held = np.full(len(starts), -1, np.int32), np.zeros((len(common), size), np.uint16)
    for row, feature in enumerate(common):
        row_of[feature] = row
        for holder in holders[starts[feature] : starts[feature + 1]]:
            held[row, holder] = 1
    return row_of, held


@compiled
def _ciders(
    index: CaptionIndex,
    pool: NDArray[np.int64],
    postings: _Postings,
    penalties: NDArray[np.float64],
    places: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Score each caption a by CIDEr-D / 10, with each caption b as the only reference."""
    size, (features, starts, holders, weights) = len(pool), postings
    result, entry = np.zeros((size, size)), 0
    for a, caption in enumerate(pool):
        row, penalty = result[a], penalties[places[a]]
        for order in index.orders[index.starts[caption] : index.starts[caption + 1]]:
            feature, norm = features[entry], index.sizes[caption, order]
            entry += 1
            scale = 1 / norm if norm else 0.0
            for posting in range(starts[feature], starts[feature + 1]):
                row[holders[posting]] += scale * weights[posting]
        for b in range(size):
            row[b] *= penalty[b]
    return result


@compiled
def _postings(index: CaptionIndex, pool: NDArray[np.int64], count: int) -> _Postings:
    """Build a pool's inverted index.

    An open hash table numbers the features of the pool's `count` entries from 0.
    """
    mask = 2 ** int(np.log2(count + 1) + 1.5) - 1
    keys, numbers = np.full(mask + 1, -1, np.int32), np.empty(mask + 1, np.uint32)
    features, starts = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
    place = found = 0
    for caption in pool:
        for feature in index.features[index.starts[caption] : index.starts[caption + 1]]:
            slot = (feature * 0x9E3779B1 >> 12) & mask
            while keys[slot] != feature and keys[slot] >= 0:
                slot = (slot + 1) & mask
            if keys[slot] < 0:
                keys[slot], numbers[slot] = feature, found
                found += 1
            features[place] = numbers[slot]
            starts[numbers[slot] + 1] += 1
            place += 1
    starts = starts[: found + 1]
    for feature in range(found):
        starts[feature + 1] += starts[feature]
    filled, place = starts.copy(), 0
    holders, weights = np.empty(count, np.uint32), np.empty(count if index.is_cider else 0)
    for member, caption in enumerate(pool):
        for entry in range(index.starts[caption], index.starts[caption + 1]):
            posting = filled[features[place]]
            holders[posting] = member
            if index.is_cider:
                weights[posting] = index.weights[entry]
            filled[features[place]] += 1
            place += 1
    return _Postings(features, starts, holders, weights)
