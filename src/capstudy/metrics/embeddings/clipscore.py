"""CLIPScore and RefCLIPScore (Hessel et al. 2021). The encoder puts their prefix on every text."""

from collections.abc import Sequence

import numpy as np

from capstudy.data.image import Image
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.embeddings.metric import EmbeddingMetric
from capstudy.metrics.metric import Floats


class ClipScore(EmbeddingMetric):
    """2.5 max(cos(caption, image), 0)."""

    name = "clipscore"
    keys = BUILT_IN[name].titles

    def compare(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        return 2.5 * np.maximum(self.image_cosines(captions, images), 0)


class RefClipScore(ClipScore):
    """The harmonic mean of CLIPScore and max(the best cos(caption, reference), 0)."""

    name = "refclipscore"
    keys = BUILT_IN[name].titles
    reference_models = ("clip",)

    def compare(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        seen = super().compare(captions, images)
        cosines = self.reference_cosines("clip", captions, images)
        said = np.array([caption_cosines.max(initial=0) for caption_cosines in cosines])
        return 2 * seen * said / np.maximum(seen + said, np.finfo(float).tiny)
