"""The detector's words, and which of them each image's captions use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from capstudy.data.stored import SplitCaptions
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record
from capstudy.text.vocabulary import by_frequency

# The words in the order of the columns of `attributes`, `detected` and `oracle` features.
ATTRIBUTES = Format("attributes", 1)
# They are detected like any word, but do not count toward an image's minimum (Fang et al.).
FUNCTION_WORDS = frozenset(
    {"a", "on", "of", "the", "in", "with", "and", "is", "to", "an", "two", "at", "next", "are"}
)


def write_attributes(path: StrPath, train: SplitCaptions, count: int) -> None:
    """The most frequent training words, unstemmed and with function words among them."""
    words = [word for word, _ in by_frequency(train.tokens)[:count]]
    write_record(path, {"words": words}, ATTRIBUTES)


def read_attributes(path: StrPath) -> list[str]:
    return read_record(path, ATTRIBUTES)["words"]


def likeliest_words(
    probabilities: NDArray[np.floating], words: Sequence[str], count: int
) -> list[dict[str, float]]:
    """For each image, likeliest first and without the function words."""
    content = np.flatnonzero([word not in FUNCTION_WORDS for word in words])
    return [
        {words[word]: float(own[word]) for word in content[np.argsort(-own[content])[:count]]}
        for own in probabilities
    ]


def mentions(captions: SplitCaptions, words: Sequence[str]) -> NDArray[np.int16]:
    """(images, words): how many of the image's captions use the word."""
    columns = {word: column for column, word in enumerate(words)}
    counts = np.zeros((len(captions.image_ids), len(words)), np.int16)
    for image, caption in zip(captions.owners, captions.tokens, strict=True):
        counts[image, [columns[word] for word in set(caption.split()) if word in columns]] += 1
    return counts
