"""What the metrics that compare a model's vectors share."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from capstudy.data.image import Image
from capstudy.data.readers.captions import is_blank
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.embeddings.encoders import Encoder
from capstudy.metrics.metric import Floats
from capstudy.metrics.models import chosen_models
from capstudy.metrics.resources import ResourceMetric, Resources, check_readable
from capstudy.store.fingerprint import fingerprint

# The number of captions whose vectors are in memory at a time, together with the vectors of their
# images and references.
_AT_ONCE = 1024


class EmbeddingMetric(ResourceMetric):
    """A metric whose score is the mean of `compare` over captions. A blank caption scores 0."""

    name: ClassVar[str]
    # The roles of the models that read the references. The metric's first model reads the images.
    reference_models: ClassVar[Sequence[str]] = ()

    def __init__(self, images: Sequence[Image], resources: Resources) -> None:
        super().__init__(images, resources)
        info, models = BUILT_IN[self.name], chosen_models(resources.models)
        self.encoders: dict[str, Encoder] = {
            role: resources.encoders.setdefault(role, Encoder(models[role], resources.device))
            for role in info.models
        }
        self._viewer = self.encoders[info.models[0]]
        self._paths = _paths(images)
        present = set(filter(Path.is_file, self._paths))
        new = [path for path in dict.fromkeys(self._paths) if path not in present]
        new += self._viewer.new_images(sorted(present))
        check_readable(new)

    def compare(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        """Each caption's score, before it is multiplied by 100."""
        raise NotImplementedError

    def signature(self) -> dict[str, str]:
        files = fingerprint(sorted(self._viewer.digests(self._paths)))[:8]
        models = {role: encoder.label for role, encoder in self.encoders.items()}
        return ({"files": files} if self._paths else {}) | models

    def prepare(self) -> None:
        if self._paths:
            self._viewer.store_images(self._paths)
        for role in self.reference_models:
            self.encoders[role].store_texts(_references(self.images))

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        """Return a row a caption: its score, 1, whether it was cut, whether a reference was."""
        self.prepare()
        for encoder in self.encoders.values():
            encoder.store_texts(captions)
        rows = np.ones((len(captions), 4))
        for start in range(0, len(captions), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            rows[part, 0] = self.compare(captions[part], images[part])
        rows[[is_blank(caption) for caption in captions], 0] = 0
        cut = {text for model in self.encoders.values() for text in model.too_long(captions)}
        rows[:, 2] = [caption in cut for caption in captions]
        readers = (self.encoders[role] for role in self.reference_models)
        cut = {text for reader in readers for text in reader.too_long(_references(images))}
        rows[:, 3] = [not cut.isdisjoint(image.references) for image in images]
        return rows

    @classmethod
    def notes(cls, rows: Floats) -> list[str]:
        captions, references = rows[:, 2:].sum(axis=0).astype(int)
        cut = [f"{captions:,} of {len(rows):,} captions"] if captions else []
        cut += [f"a reference of {references:,} of {len(rows):,} images"] if references else []
        whose = f"{cls.keys[cls.name]}'s model"
        return [
            f"Too long for {whose}, which read only the beginning: {', and '.join(cut)}."
        ] * bool(cut)

    def image_cosines(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        texts = np.concatenate(self._viewer.texts(captions), dtype=np.float64)
        return (texts * self._viewer.images(_paths(images))).sum(axis=1)

    def reference_cosines(
        self, role: str, captions: Sequence[str], images: Sequence[Image]
    ) -> list[Floats]:
        """For each caption, its cosine with each of its image's references."""
        texts = list(dict.fromkeys([*captions, *_references(images)]))
        vectors = dict(zip(texts, self.encoders[role].texts(texts), strict=True))
        return [
            np.concatenate([vectors[text] for text in image.references], dtype=np.float64)
            @ vectors[caption][0]
            for caption, image in zip(captions, images, strict=True)
        ]


def _paths(images: Sequence[Image]) -> list[Path]:
    return [image.path for image in images if image.path]


def _references(images: Sequence[Image]) -> list[str]:
    return list(dict.fromkeys(text for image in images for text in image.references))
