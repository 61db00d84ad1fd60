"""ROUGE-L (Lin 2004), as Chen et al. 2015 define it for several references."""

from collections.abc import Sequence

import numpy as np

from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.compiled import compiled
from capstudy.metrics.metric import Floats, Indices
from capstudy.metrics.references import TokenMetric
from capstudy.text.sentences import Ragged

BETA = 1.2


class RougeL(TokenMetric):
    """ROUGE-L. A row of statistics holds the image's score, and a 1 that counts the image."""

    keys = BUILT_IN["rouge_l"].titles

    def token_statistics(self, hypotheses: Sequence[str], images: Indices | None = None) -> Floats:
        references = self.references
        images = references.rows(hypotheses, images)
        tokens = references.lexicon.encode(hypotheses)
        rows = np.ones((len(hypotheses), 2))
        common = np.empty(tokens.lengths.max(initial=0), np.int64)
        _compare(tokens, references.tokens, references.groups, images, common, rows)
        return rows


@compiled
def _compare(
    hypotheses: Ragged,
    references: Ragged,
    groups: Indices,
    images: Indices,
    common: Indices,
    rows: Floats,
) -> None:
    """Write each hypothesis's F-score into the first column of `rows`.

    `common[i]` is the length of the longest common subsequence of the hypothesis's words 0..i and
    the part of the reference that has been read.
    """
    for h in range(len(images)):
        start = hypotheses.starts[h]
        length = hypotheses.starts[h + 1] - start
        precision = recall = 0.0
        for r in range(groups[images[h]], groups[images[h] + 1]):
            first, last = references.starts[r], references.starts[r + 1]
            common[:length] = 0
            for j in range(first, last):
                diagonal = left = 0
                for i in range(length):
                    equal = hypotheses.values[start + i] == references.values[j]
                    left = max(left, common[i], diagonal + equal)
                    diagonal, common[i] = common[i], left
            precision = max(precision, common[length - 1] / length)
            recall = max(recall, common[length - 1] / (last - first))
        f_score = (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)
        rows[h, 0] = f_score if precision else 0.0
