"""BERTScore's F (Zhang et al. 2020), with its package's defaults: no idf and no rescaling."""

from collections.abc import Sequence

import numpy as np

from capstudy.data.image import Image
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.embeddings.cache import Vectors
from capstudy.metrics.embeddings.metric import EmbeddingMetric
from capstudy.metrics.metric import Floats


def greedy_f(caption: Vectors, reference: Vectors) -> float:
    """Compute F by matching each token with its best cosine in the other text.

    `caption` and `reference` are both (tokens, width).

    The first and last tokens mark the boundaries. They may be matched, but have no weight.
    """
    if min(len(caption), len(reference)) <= 2:
        return 0.0
    cosines = caption @ reference.T
    precision, recall = cosines[1:-1].max(axis=1).mean(), cosines[:, 1:-1].max(axis=0).mean()
    return float(2 * precision * recall / (precision + recall))


class BertScore(EmbeddingMetric):
    """A caption's score is its best F over the references."""

    name = "bertscore"
    keys = BUILT_IN[name].titles
    reference_models = ("bertscore",)

    def compare(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        texts = list({*captions, *(text for image in images for text in image.references)})
        vectors = dict(zip(texts, self.encoders["bertscore"].texts(texts), strict=True))
        return np.array(
            [
                max(greedy_f(vectors[caption], vectors[text]) for text in image.references)
                for caption, image in zip(captions, images, strict=True)
            ]
        )
