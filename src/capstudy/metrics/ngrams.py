"""The n-grams of sentences, for n = 1 to 4, kept at the positions where they start.

An n-gram's count stands at its first occurrence in a sentence, and 0 at the others. Two sentences'
shared n-grams are then found exactly once each, without hashing, by following their equal words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capstudy.metrics.compiled import compiled
from capstudy.text.sentences import Ragged

ORDERS = 4


class NGrams(NamedTuple):
    words: NDArray[np.int32]  # (positions,)
    starts: NDArray[np.int64]  # (sentences + 1,)
    counts: NDArray[np.int32]  # (positions, ORDERS)


def count_ngrams(sentences: Ragged) -> NGrams:
    counts = np.zeros((len(sentences.values), ORDERS), np.int32)
    _count(*sentences, counts)
    return NGrams(*sentences, counts)


@compiled
def _count(words: NDArray[np.int32], starts: NDArray[np.int64], counts: NDArray[np.int32]) -> None:
    for sentence in range(len(starts) - 1):
        end = starts[sentence + 1]
        for i in range(starts[sentence], end):
            longest = min(ORDERS, end - i)
            repeated = 0  # the orders up to this one have occurred before
            for earlier in range(starts[sentence], i):
                n = 0
                while n < longest and words[earlier + n] == words[i + n]:
                    if n == repeated:
                        counts[earlier, n] += 1
                        repeated += 1
                    n += 1
            for n in range(repeated, longest):
                counts[i, n] = 1
