"""CIDEr-D (Vedantam et al. 2015), as the COCO toolkit computes it."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.compiled import compiled
from capstudy.metrics.frequencies import DocumentFrequencies
from capstudy.metrics.metric import Floats, Indices
from capstudy.metrics.ngrams import ORDERS, NGrams, count_ngrams
from capstudy.metrics.references import TokenMetric
from capstudy.text.sentences import Ragged, offsets

SIGMA = 6.0


class _Vectors(NamedTuple):
    """Sentences' tf-idf vectors, laid out as `NGrams` are."""

    words: NDArray[np.int32]  # (positions,)
    starts: NDArray[np.int64]  # (sentences + 1,)
    weights: Floats  # (positions, ORDERS)
    norms: Floats  # (sentences, ORDERS)


class CiderD(TokenMetric):
    """CIDEr-D. A row of statistics holds the image's score, and a 1 that counts the image.

    Document frequencies come from the references, unless the options give another corpus.
    """

    keys = BUILT_IN["cider_d"].titles

    def prepare(self) -> None:
        ngrams, corpus = self.references.ngrams, self.options.corpus
        if corpus is None:
            documents, groups = Ragged(ngrams.words, ngrams.starts), self.references.groups
        else:
            documents = self.references.words(list(chain.from_iterable(corpus)))
            groups = offsets(np.array([len(captions) for captions in corpus], np.int64))
        self._frequencies = DocumentFrequencies(documents, groups)
        self._vectors = self._weigh(ngrams)

    def token_statistics(self, hypotheses: Sequence[str], images: Indices | None = None) -> Floats:
        images = self.references.rows(hypotheses, images)
        vectors = self._weigh(count_ngrams(self.references.words(hypotheses)))
        rows = np.ones((len(hypotheses), 2))
        _compare(vectors, self._vectors, self.references.groups, images, np.empty(ORDERS), rows)
        return rows

    def _weigh(self, ngrams: NGrams) -> _Vectors:
        weights = self._frequencies.idf(Ragged(ngrams.words, ngrams.starts))
        weights *= ngrams.counts
        squares = np.zeros((len(ngrams.starts) - 1, ORDERS))
        _add_squares(weights, ngrams.starts, squares)
        return _Vectors(ngrams.words, ngrams.starts, weights, np.sqrt(squares))


@compiled
def _add_squares(weights: Floats, starts: Indices, squares: Floats) -> None:
    for sentence in range(len(squares)):
        for i in range(starts[sentence], starts[sentence + 1]):
            for n in range(ORDERS):
                squares[sentence, n] += weights[i, n] * weights[i, n]


@compiled
def _compare(
    hypotheses: _Vectors,
    references: _Vectors,
    groups: Indices,
    images: Indices,
    products: Floats,
    rows: Floats,
) -> None:
    for h in range(len(images)):
        start, end = hypotheses.starts[h], hypotheses.starts[h + 1]
        total = 0.0
        for r in range(groups[images[h]], groups[images[h] + 1]):
            first, last = references.starts[r], references.starts[r + 1]
            products[:] = 0
            for i in range(start, end):
                for j in range(first, last):
                    for n in range(min(ORDERS, end - i, last - j)):
                        if hypotheses.words[i + n] != references.words[j + n]:
                            break
                        weight = references.weights[j, n]
                        products[n] += min(hypotheses.weights[i, n], weight) * weight
            # The toolkit takes the number of bigrams as a sentence's length.
            gap = max(0, end - start - 1) - max(0, last - first - 1)
            penalty = math.exp(-gap * gap / (2 * SIGMA**2))
            for n in range(ORDERS):
                if products[n]:
                    total += (
                        penalty * products[n] / (hypotheses.norms[h, n] * references.norms[r, n])
                    )
        rows[h, 0] = 10 * total / ORDERS / (groups[images[h] + 1] - groups[images[h]])
