"""Systems that pick from n-best lists with weights that MERT tunes (Devlin et al., section 3.4)."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

import pandas as pd

from capstudy.data.sampling import sample_images
from capstudy.features.image_sets import ImageSet
from capstudy.store.records import read_record
from capstudy.systems.base import TUNED, Curve, LanguageModel, Rescorer, Score, StudySystem
from capstudy.systems.context import Context
from capstudy.systems.description import FANG_2015, Description
from capstudy.systems.reranked.features import best_few, pick
from capstudy.systems.reranked.stored import WEIGHTS

# In a name such as mrnn+length, this stands in for the rescorers. MERT then weighs only the
# log-probability and the length.
LENGTH = "length"
DMSM = "dmsm"
# The base of every re-ranked system, and of a feature that a user's rule adds to one.
RERANKING = "reranking"
CONTROLLED, CONTROL = "mrnn", "mrnn+length"
_CONTROL = "Control: the MRNN, with a bonus for length tuned as the re-ranking weights are."


class RerankedSystem(StudySystem):
    """A system that picks each caption from a language model's n-best list.

    Its name is the language model's name and then the rescorers' names, joined by +.

    With a costly rescorer there are two passes. The system of the cheap rescorers keeps the best
    few of each list. MERT then weighs that system's score, the length and the costly features.
    """

    built_in: ClassVar = {
        "d-me+dmsm": Description("D-ME+DMSM", "#D55E00", "P"),
        "d-me+mrnn": Description("D-ME+MRNN", "#CC79A7", "X"),
        "d-me+dmsm+mrnn": Description("D-ME+DMSM+MRNN", "#000000", "*"),
        "d-me+siglip": Description("D-ME+SigLIP", "#225555", "p"),
        "d-me+siglip+mrnn": Description("D-ME+SigLIP+MRNN", "#663333", "H"),
        CONTROL: Description("MRNN+length", "#6699CC", "h"),
    }

    def __init__(
        self,
        name: str,
        context: Context,
        model: LanguageModel,
        rescorers: Sequence[Rescorer],
        first_pass: "RerankedSystem | None",
    ) -> None:
        """`first_pass` is the system of the cheap rescorers, if some others are costly."""
        super().__init__(name, context)
        self.base, self.model, self.rescorers = RERANKING, model, list(rescorers)
        self.length_only = name == f"{model.name}+{LENGTH}"
        self.parts, self.settings = [self.model, *self.rescorers], context.study.rerank
        self.feature_names = [name for part in self.parts for name in part.feature_names]
        self.can_caption_new_images = all(part.can_caption_new_images for part in self.parts)
        self.remarks = [TUNED, *([_CONTROL] if name == CONTROL else [])]
        self.costly = {
            rescorer: rescorer.shortlist for rescorer in self.rescorers if rescorer.shortlist
        }
        self.cheap = [rescorer for rescorer in self.rescorers if rescorer not in self.costly]
        self.first_pass = first_pass or self
        self.seed, self.captions_all_validation = context.study.seed, not self.costly
        self.remarks += [
            f"{rescorer.title} scores the best {kept.best} of each list."
            for rescorer, kept in self.costly.items()
        ]
        if name not in self.built_in and not self.language_model and self.costly:
            self.description = self.description._replace(
                title="+".join(part.title for part in self.parts)
            )
        if self.language_model:
            self.description = self.model.description
            self.remarks = list(dict.fromkeys([TUNED, *self.model.remarks]))

    @property
    def language_model(self) -> LanguageModel | None:
        return self.model if self.model.name == self.name else None

    def model_files(self) -> list[str]:
        models = [file for part in self.parts for file in part.model_files()]
        return [
            *models,
            *map(self.paths.mert_weights, dict.fromkeys([self.first_pass.name, self.name])),
        ]

    def search_settings(self) -> dict[str, Any]:
        return self.model.n_best.plain()

    def shortlist_settings(self, split: str) -> dict[str, Any]:
        """What the second pass's lists depend on, besides the first pass."""
        return {
            rescorer.name: {
                "best": kept.best,
                **(rescorer.hub_model.identity if rescorer.hub_model else {}),
            }
            | ({"sample": [kept.validation_images, self.seed]} if split == "val" else {})
            for rescorer, kept in self.costly.items()
        }

    def tuning_images(self, ids: Sequence[str]) -> list[int]:
        """The rows of the validation images on which the second pass is tuned."""
        count = min(kept.validation_images for kept in self.costly.values())
        return sample_images(ids, count, self.seed, "shortlists")

    def weights(self) -> dict[str, float]:
        return read_record(self.paths.mert_weights(self.name), WEIGHTS)["weights"]

    def pick(self, lists: Iterable[pd.DataFrame]) -> dict[str, str]:
        picks = pick(lists, self.weights())
        return {image: self.language.write(tokens) for image, tokens in picks.items()}

    def shortlisted(
        self, lists: Iterable[pd.DataFrame], images: ImageSet, device: str
    ) -> Iterator[pd.DataFrame]:
        """Make the second pass's lists, in one part, from `lists` that have the cheap features."""
        weights, best = self.first_pass.weights(), min(kept.best for kept in self.costly.values())
        few = pd.concat([best_few(part, weights, best) for part in lists], ignore_index=True)
        return _scored([few], self.costly if len(few) else (), images, device)

    def caption(self, images: ImageSet, device: str) -> list[str]:
        lists = _scored(self.model.n_best_lists(images, device), self.cheap, images, device)
        return list(
            self.pick(self.shortlisted(lists, images, device) if self.costly else lists).values()
        )


def _scored(
    lists: Iterable[pd.DataFrame], rescorers: Iterable[Rescorer], images: ImageSet, device: str
) -> Iterator[pd.DataFrame]:
    scores = {f"score:{rescorer.name}": rescorer.rescorer(images, device) for rescorer in rescorers}
    for part in lists:
        candidates = part["caption"].tolist(), part["image"].to_numpy() - images.start
        yield part.assign(**{name: score(*candidates) for name, score in scores.items()})


class DmsmRescorer(Rescorer):
    built_in: ClassVar = {
        DMSM: Description(
            "DMSM",
            "#000000",
            "o",
            "is a network that scores how well a caption fits the image. After a +, a model "
            "helps to choose among the first one's candidates",
            (FANG_2015,),
        )
    }

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.settings = context.study.dmsm
        self.feature_names = [self.settings.image_vector or context.study.image_vector]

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

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.base = RERANKING

    @classmethod
    def named(cls, name: str, context: Context) -> Self | None:
        return cls(name, context) if name in context.study.rerank.scorers else None
