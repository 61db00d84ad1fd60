"""chrF (Popović 2015) with sacrebleu's defaults: character n-grams up to 6, and beta = 2."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.metric import Floats, Indices
from capstudy.metrics.references import TokenMetric

ORDERS, BETA = 6, 2


class ChrF(TokenMetric):
    """chrF of the tokens joined without spaces, so that case and punctuation earn nothing.

    For each order, a row counts the hypothesis's n-grams, the reference's, and those in both.
    The reference is the one that gives the hypothesis its highest score.
    """

    keys = BUILT_IN["chrf"].titles

    def token_statistics(self, hypotheses: Sequence[str], images: Indices | None = None) -> Floats:
        rows = np.empty((len(hypotheses), 3 * ORDERS))
        for row, image in enumerate(self.references.rows(hypotheses, images)):
            said = _ngrams(hypotheses[row])
            counts = np.array(
                [_counts(said, _ngrams(text)) for text in self.references.texts[image]]
            )
            rows[row] = counts[self.scores(counts)["chrf"].argmax()]
        return rows

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        """Compute chrF, averaging precision and recall over the orders that both sides have."""
        said, wanted, shared = (totals[..., part::3] for part in range(3))
        orders = np.maximum(((said > 0) & (wanted > 0)).sum(-1), 1)
        precision = (shared / np.maximum(said, 1)).sum(-1) / orders
        recall = (shared / np.maximum(wanted, 1)).sum(-1) / orders
        weighted = BETA**2 * precision + recall
        return {"chrf": 100 * (1 + BETA**2) * precision * recall / np.where(weighted, weighted, 1)}


def _ngrams(tokens: str) -> list[Counter[str]]:
    text = "".join(tokens.split())
    return [
        Counter([text[start : start + n] for start in range(len(text) - n + 1)])
        for n in range(1, ORDERS + 1)
    ]


def _counts(hypothesis: list[Counter[str]], reference: list[Counter[str]]) -> list[int]:
    counts = []
    for said, wanted in zip(hypothesis, reference, strict=True):
        shared = sum(min(said[ngram], wanted[ngram]) for ngram in said.keys() & wanted.keys())
        counts += [said.total() if wanted else 0, wanted.total(), shared]
    return counts
