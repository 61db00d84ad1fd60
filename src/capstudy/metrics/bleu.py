"""BLEU-1 to BLEU-4 (Papineni et al. 2002), with the COCO toolkit's constants."""

from collections.abc import Sequence

import numpy as np

from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.compiled import compiled
from capstudy.metrics.metric import Floats, Indices
from capstudy.metrics.ngrams import ORDERS, NGrams, count_ngrams
from capstudy.metrics.references import TokenMetric

MATCHES, TOTALS, LENGTH, REFERENCE_LENGTH, WIDTH = 0, 4, 8, 9, 10
# The toolkit adds these constants to the numerator and the denominator of every fraction.
_ABOVE, _BELOW = 1e-15, 1e-9


class Bleu(TokenMetric):
    """Columns: clipped matches and n-grams for n = 1..4, length, closest reference length."""

    keys = BUILT_IN["bleu"].titles

    def token_statistics(self, hypotheses: Sequence[str], images: Indices | None = None) -> Floats:
        references = self.references
        images = references.rows(hypotheses, images)
        ngrams = count_ngrams(references.words(hypotheses))
        rows = np.zeros((len(hypotheses), WIDTH))
        clipped = np.zeros_like(ngrams.counts)
        _compare(ngrams, references.ngrams, references.groups, images, clipped, rows)
        return rows

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        totals = np.asarray(totals, np.float64)
        precisions = (totals[..., MATCHES:TOTALS] + _ABOVE) / (totals[..., TOTALS:LENGTH] + _BELOW)
        products = np.cumprod(precisions, axis=-1)
        ratio = (totals[..., LENGTH] + _ABOVE) / (totals[..., REFERENCE_LENGTH] + _BELOW)
        brevity = np.exp(np.minimum(0, 1 - 1 / ratio))
        return {
            f"bleu_{n}": 100 * products[..., n - 1] ** (1 / n) * brevity
            for n in range(1, ORDERS + 1)
        }


@compiled
def _compare(
    hypotheses: NGrams,
    references: NGrams,
    groups: Indices,
    images: Indices,
    clipped: Indices,
    rows: Floats,
) -> None:
    for h in range(len(images)):
        start, end = hypotheses.starts[h], hypotheses.starts[h + 1]
        length, closest = end - start, -1
        for r in range(groups[images[h]], groups[images[h] + 1]):
            first, last = references.starts[r], references.starts[r + 1]
            nearer = abs(closest - length) - abs(last - first - length)
            if closest < 0 or nearer > 0 or (nearer == 0 and last - first < closest):
                closest = last - first
            for i in range(start, end):
                for j in range(first, last):
                    for n in range(min(ORDERS, end - i, last - j)):
                        if hypotheses.words[i + n] != references.words[j + n]:
                            break
                        shared = min(hypotheses.counts[i, n], references.counts[j, n])
                        clipped[i, n] = max(clipped[i, n], shared)
        for n in range(ORDERS):
            rows[h, TOTALS + n] = max(0, length - n)
            for i in range(start, end):
                rows[h, MATCHES + n] += clipped[i, n]
        rows[h, LENGTH] = length
        rows[h, REFERENCE_LENGTH] = closest
