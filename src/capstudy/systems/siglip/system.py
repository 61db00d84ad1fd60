"""SigLIP (Zhai et al. 2023) in the place of the DMSM: the cosine of an image and a caption."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from capstudy.features.image_sets import ImageSet
from capstudy.hub import HubModel
from capstudy.metrics.built_in import SIGLIP_PAPER
from capstudy.systems.base import Rescorer, Score
from capstudy.systems.context import Context
from capstudy.systems.description import Description


class SiglipRescorer(Rescorer):
    """Scores candidates by SigLIP's cosine with the image.

    It shares the cache of the metric `siglip`, so each distinct text is encoded only once.
    """

    opens_photographs = True
    built_in: ClassVar = {
        "siglip": Description(
            "SigLIP",
            "#000000",
            "o",
            "is a pretrained model that scores how well a text fits an image",
            (SIGLIP_PAPER,),
        )
    }
    hub_model: HubModel

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.shortlist = settings = context.study.siglip
        self.hub_model = context.hub_model(settings.model, settings.revision)

    def rescorer(self, images: ImageSet, device: str) -> Score:
        from capstudy.metrics.embeddings.encoders import Encoder
        from capstudy.metrics.models import Model

        self.hub_model.check_unchanged()
        encoder = Encoder(Model("siglip", self.hub_model.source, self.hub_model.commit), device)

        def cosines(candidates: list[str], rows: NDArray[np.intp]) -> NDArray[np.float32]:
            texts = list(map(self.language.write, candidates))
            files = [images.files[row] for row in rows]
            encoder.store_images(files)
            encoder.store_texts(texts)
            return (np.concatenate(encoder.texts(texts)) * encoder.images(files)).sum(1)

        return cosines
