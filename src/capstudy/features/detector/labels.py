"""The detector's words, and which of them each image's captions use."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from capstudy.data.stored import SplitCaptions
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record
from capstudy.text.vocabulary import by_frequency

# The words in the order of the columns of `attributes`, `detected` and `oracle` features.
ATTRIBUTES = Format("attributes", 1)
# Function words are detected like any word, but do not count toward an image's minimum number of
# words (Fang et al.).
FUNCTION_WORDS = frozenset(
    {"a", "on", "of", "the", "in", "with", "and", "is", "to", "an", "two", "at", "next", "are"}
)


def write_attributes(
    path: StrPath, train: SplitCaptions, count: int, function_words: list[str] | None = None
) -> None:
    """Write the `count` most frequent training words, unstemmed and including function words."""
    words = [word for word, _ in by_frequency(train.tokens)[:count]]
    optional_fields = {} if function_words is None else {"function_words": function_words}
    write_record(path, {"words": words, **optional_fields}, ATTRIBUTES)


def read_attributes(path: StrPath) -> list[str]:
    return read_record(path, ATTRIBUTES)["words"]


def read_function_words(path: StrPath) -> frozenset[str]:
    return frozenset(read_record(path, ATTRIBUTES).get("function_words", FUNCTION_WORDS))


def content_columns(words: Sequence[str], function_words: Collection[str]) -> NDArray[np.intp]:
    return np.flatnonzero([word not in function_words for word in words])


def likeliest_words(
    probabilities: NDArray[np.floating],
    words: Sequence[str],
    count: int,
    function_words: Collection[str],
) -> list[dict[str, float]]:
    """Return each image's `count` likeliest content words, likeliest first, with probabilities."""
    content = content_columns(words, function_words)
    return [
        {words[word]: float(row[word]) for word in content[np.argsort(-row[content])[:count]]}
        for row in probabilities
    ]


def mentions(captions: SplitCaptions, words: Sequence[str]) -> NDArray[np.int16]:
    """(images, words): how many of the image's captions use the word."""
    columns = {word: column for column, word in enumerate(words)}
    counts = np.zeros((len(captions.image_ids), len(words)), np.int16)
    for image, caption in zip(captions.owners, captions.tokens, strict=True):
        counts[image, [columns[word] for word in set(caption.split()) if word in columns]] += 1
    return counts
