"""Systems that pick from n-best lists with weights that MERT tunes (Devlin et al., section 3.4)."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from capstudy.features.image_sets import ImageSet
from capstudy.store.records import read_record
from capstudy.systems.base import TUNED, Curve, LanguageModel, Rescorer, Score, StudySystem, Style
from capstudy.systems.reranked.features import pick
from capstudy.systems.reranked.stored import WEIGHTS

if TYPE_CHECKING:
    from capstudy.systems.catalogue import Systems

# In place of the rescorers, this weighs nothing but the log-probability and the length.
LENGTH = "length"
DMSM = "dmsm"
CONTROLLED, CONTROL = "mrnn", "mrnn+length"
_CONTROL = "Control: the MRNN, with a bonus for length tuned as the re-ranking weights are."


class RerankedSystem(StudySystem):
    """Its name is that of the model which lists, then those of the rescorers, with + between."""

    styles: ClassVar = {
        "d-me+dmsm": Style("D-ME+DMSM", "#D55E00", "P"),
        "d-me+mrnn": Style("D-ME+MRNN", "#CC79A7", "X"),
        "d-me+dmsm+mrnn": Style("D-ME+DMSM+MRNN", "#000000", "*"),
        CONTROL: Style("MRNN+length", "#6699CC", "h"),
    }

    def __init__(self, name: str, systems: "Systems", parts: Sequence[str]) -> None:
        super().__init__(name, systems)
        self.length_only, place = parts[1:] == [LENGTH], f"systems: in '{name}',"
        self.model = systems.part(parts[0], LanguageModel, place)
        self.rescorers = [
            systems.part(part, Rescorer, place) for part in (() if self.length_only else parts[1:])
        ]
        self.parts, self.settings = [self.model, *self.rescorers], systems.study.rerank
        self.feature_names = [name for part in self.parts for name in part.feature_names]
        self.can_caption_new_images = all(part.can_caption_new_images for part in self.parts)
        self.paper = None if any(part.plugin for part in self.parts) else "devlin"
        self.remarks = [TUNED, *([_CONTROL] if name == CONTROL else [])]
        if self.language_model:
            self.style = self.model.style
            self.remarks = list(dict.fromkeys([TUNED, *self.model.remarks]))

    @property
    def language_model(self) -> LanguageModel | None:
        return self.model if self.model.name == self.name else None

    def model_files(self) -> list[str]:
        models = [file for part in self.parts for file in part.model_files()]
        return [*models, self.paths.mert_weights(self.name)]

    def search_settings(self) -> dict[str, Any]:
        return self.model.n_best.plain()

    def pick(self, lists: Iterator[pd.DataFrame]) -> dict[str, str]:
        picks = pick(lists, read_record(self.paths.mert_weights(self.name), WEIGHTS)["weights"])
        return {image: self.language.write(tokens) for image, tokens in picks.items()}

    def caption(self, images: ImageSet, device: str) -> list[str]:
        scores = {f"score:{own.name}": own.rescorer(images, device) for own in self.rescorers}

        def scored(part: pd.DataFrame) -> pd.DataFrame:
            candidates = part["caption"].tolist(), part["image"].to_numpy() - images.start
            return part.assign(**{name: score(*candidates) for name, score in scores.items()})

        return list(self.pick(map(scored, self.model.n_best_lists(images, device))).values())


class DmsmRescorer(Rescorer):
    styles: ClassVar = {DMSM: Style("DMSM", "#000000", "o")}

    def __init__(self, name: str, systems: "Systems") -> None:
        super().__init__(name, systems)
        self.settings = systems.study.dmsm
        self.feature_names = [self.settings.image_vector or systems.study.image_vector]

    def model_files(self) -> list[str]:
        return [self.paths.model(self.name).weights]

    def curves(self) -> list[Curve]:
        return [Curve("dmsm", self.settings.seed, self.paths.model(self.name).history)]

    def rescorer(self, images: ImageSet, device: str) -> Score:
        from capstudy.systems.reranked.dmsm.model import load_dmsm

        model, vectors = (
            load_dmsm(*self.model_files()).to(device),
            images.features(*self.feature_names),
        )
        return lambda captions, rows: model.similarity(vectors, captions, rows)


class RuleRescorer(Rescorer):
    """A feature that a rule of the user's own Snakefile adds to the stored lists."""

    can_caption_new_images = False

    @classmethod
    def named(cls, name: str, systems: "Systems") -> Self | None:
        return cls(name, systems) if name in systems.study.rerank.scorers else None
