"""CHAIR: how often captions name objects that their images lack (Rohrbach et al. 2018)."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from capstudy.data.image import Image
from capstudy.errors import InputError, first_few
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.mentions import Mention, read_synonyms
from capstudy.metrics.metric import Floats
from capstudy.metrics.resources import ResourceMetric, Resources
from capstudy.store.fingerprint import fingerprint

log = logging.getLogger(__name__)


class Chair(ResourceMetric):
    """An image's true objects are its labels, and the objects that its references name."""

    keys = BUILT_IN["chair"].titles

    def __init__(self, images: Sequence[Image], resources: Resources) -> None:
        super().__init__(images, resources)
        self._synonyms = read_synonyms(resources.synonyms)
        labels = {label for image in images for label in image.objects}
        if not labels:
            raise InputError(
                "No image has a labelled object, so CHAIR would count true objects as invented. "
                "Check that the file of objects is for these images."
            )
        if unknown := sorted(name for name in labels if name.lower() not in self._synonyms.classes):
            message = f"CHAIR's synonyms lack the objects {first_few(unknown)}"
            if len(unknown) == len(labels):
                raise InputError(f"{message}; give synonyms that list them.")
            log.warning("%s, so these are ignored.", message)

    def signature(self) -> dict[str, str]:
        objects = sorted(sorted(self._true(image)) for image in self.images)
        return {
            "objects": fingerprint(objects)[:8],
            "synonyms": fingerprint(self._synonyms.classes)[:8],
        }

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        """Return a row for each caption.

        Its columns are: whether the caption invents an object, 1, the invented mentions, all
        mentions, the true objects that it names, and all true objects.
        """
        rows = []
        for caption, image in zip(captions, images, strict=True):
            mentions, true = self._synonyms.mentions(caption), self._true(image)
            invented = sum(mention.name not in true for mention in mentions)
            named = true & {mention.name for mention in mentions}
            rows.append([invented > 0, 1, invented, len(mentions), len(named), len(true)])
        return np.array(rows, np.float64)

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        """Return the scores for which the statistics have their pair of columns."""
        shares = 100 * totals[..., 0::2] / np.maximum(totals[..., 1::2], 1)
        return dict(zip(cls.keys, np.moveaxis(shares, -1, 0), strict=False))

    def extras(self, captions: Sequence[str]) -> dict[str, Any]:
        mentions = map(self._synonyms.mentions, captions)
        return {"invented": list(map(self._invented, mentions, self.images))}

    def _invented(self, mentions: Sequence[Mention], image: Image) -> list[Mention]:
        true = self._true(image)
        return [mention for mention in mentions if mention.name not in true]

    def _true(self, image: Image) -> set[str]:
        classes, mentions = self._synonyms.classes, self._synonyms.mentions
        labelled = {classes[label] for label in map(str.lower, image.objects) if label in classes}
        return labelled | {mention.name for text in image.references for mention in mentions(text)}
