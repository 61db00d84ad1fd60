"""The cosine of SigLIP's vectors (Zhai et al. 2023), alone and together with the references."""

from collections.abc import Sequence

import numpy as np

from capstudy.data.image import Image
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.embeddings.metric import EmbeddingMetric
from capstudy.metrics.metric import Floats


class Siglip(EmbeddingMetric):
    """cos(caption, image). It is not clipped at 0, because most wrong captions fall below 0."""

    name = "siglip"
    keys = BUILT_IN[name].titles

    def compare(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        return self.image_cosines(captions, images)


class RefSiglip(EmbeddingMetric):
    """The share of raters who are predicted to say that the caption describes the image.

    It is a logistic regression on `features`, which `benchmarks/fit_refsiglip.py` fits.
    """

    name = "refsiglip"
    keys = BUILT_IN[name].titles
    reference_models = ("sentence",)
    weights, bias = (27.24, 0.34, 4.83), -5.89

    def features(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        """SigLIP's cosine, and the mean and best cosine with the references' sentence vectors."""
        cosines = self.reference_cosines("sentence", captions, images)
        said = [(caption_cosines.mean(), caption_cosines.max()) for caption_cosines in cosines]
        return np.column_stack([self.image_cosines(captions, images), said])

    def compare(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        return 1 / (1 + np.exp(-self.features(captions, images) @ self.weights - self.bias))
