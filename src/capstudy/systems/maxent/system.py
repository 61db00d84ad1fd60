"""D-ME as a study has it. The system `d-me` is MERT's pick from this model's lists."""

from collections.abc import Iterator
from typing import ClassVar

import pandas as pd

from capstudy.features.image_sets import ImageSet
from capstudy.systems.base import Curve, LanguageModel
from capstudy.systems.context import Context
from capstudy.systems.description import DEVLIN_2015, FANG_2015, OCH_2003, Description
from capstudy.systems.maxent.settings import MaxEntSettings
from capstudy.systems.n_best import list_parts

D_ME = "d-me"


class MaxEntModel(LanguageModel):
    built_in: ClassVar = {
        D_ME: Description(
            "D-ME",
            "#009E73",
            "s",
            "detects words in the image, and joins them with a maximum-entropy language model",
            (DEVLIN_2015, FANG_2015, OCH_2003),
        )
    }
    feature_names = ("detected", "attributes")
    is_reranked = True
    block, setting_names = "d_me", MaxEntSettings.model_fields

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.settings, self.n_best = context.study.d_me, context.study.d_me.n_best

    def model_files(self) -> list[str]:
        return [self.paths.model(self.name).weights]

    def perplexity_file(self, member: str | None = None) -> str:
        return self.paths.perplexity(self.name)

    def curves(self) -> list[Curve]:
        return [Curve("language-model", self.settings.seed, self.paths.model(self.name).history)]

    def n_best_lists(self, images: ImageSet, device: str) -> Iterator[pd.DataFrame]:
        from capstudy.systems.maxent.model import MaxEnt
        from capstudy.systems.maxent.search import maxent_lists

        model = MaxEnt.load(*self.model_files())
        found = images.detections(model.vocabulary)
        lists = maxent_lists(model, found, self.n_best, self.settings.frequent_words)
        return list_parts(lists, images.ids, images.start, found, self.n_best, model.vocabulary)
