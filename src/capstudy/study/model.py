"""A study file as a typed model. The systems' settings come from their families."""

from typing import Any

from pydantic import Field, PositiveInt, field_validator

from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import suggestion
from capstudy.metrics.catalogue import RESOURCE_METRICS, left_blank
from capstudy.settings import Settings
from capstudy.study.evaluation import Evaluation, Overlap
from capstudy.study.human import HumanSettings, Sampling
from capstudy.study.papers import papers
from capstudy.study.submission import SubmissionSettings
from capstudy.systems.settings import SystemSettings
from capstudy.text.language import Language, language_of
from capstudy.training.settings import Compute

UNNAMED = DataSettings(name="unnamed")


class VocabularySettings(Settings):
    min_count: PositiveInt = 5


class Study(SystemSettings):
    # A study of results files needs no data, if its metrics need no references.
    data: DataSettings = Field(default_factory=lambda: UNNAMED)
    split: SplitSettings = SplitSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    evaluation: Evaluation = Evaluation()
    overlap: Overlap = Overlap()
    human: HumanSettings = HumanSettings()
    submission: SubmissionSettings | None = None
    # The papers whose findings are all listed, even those that the study lacks the systems for.
    papers: tuple[str, ...] = ()
    # These claims are laid over the papers' claims. Setting a claim or a family to null removes it.
    claims: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    # With more than one, everything that is trained is trained again from other seeds.
    replicates: PositiveInt = 1
    compute: Compute = Compute()

    @field_validator("papers")
    @classmethod
    def _known_papers(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in (name for name in names if name not in papers()):
            raise ValueError(f"there is no paper '{name}'; {suggestion(name, papers())}")
        return names

    @property
    def language(self) -> Language:
        return language_of(self.data.language)

    @property
    def function_words(self) -> list[str] | None:
        """The study's function words as tokens, or None for the built-in English list.

        A language other than English has only the words that the user lists.
        """
        if self.data.function_words is None and self.language.is_english:
            return None
        tokens = self.language.tokenize_all(self.data.function_words or ())
        return sorted(set(" ".join(tokens).split()))

    @property
    def blank_metrics(self) -> dict[str, str]:
        return left_blank(self.language, self.evaluation.models)

    def computes(self, metric: str) -> bool:
        return metric in self.evaluation.metrics and metric not in self.blank_metrics

    @property
    def model_roles(self) -> list[str]:
        """The roles of the pretrained models that the metrics run."""
        metrics = (info for name, info in RESOURCE_METRICS.items() if self.computes(name))
        return list(dict.fromkeys(role for info in metrics for role in info.models))

    @property
    def users_of_judge(self) -> list[str]:
        """The metric and the rounds that ask the model of `evaluation.judge`."""
        rounds = (name for name, each in self.human.rounds.items() if each and each.is_by_model)
        return [*["the metric judge"] * self.computes("judge"), *map("the round {}".format, rounds)]

    @property
    def judged_sample(self) -> Sampling:
        strata = {"bins": self.overlap.curve_bins, "neighbours": self.overlap.neighbours}
        return Sampling(
            seed=self.seed, images=self.human.images, **(strata if self.human.stratify else {})
        )
