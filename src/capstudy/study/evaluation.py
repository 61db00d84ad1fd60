"""Settings of scoring and of the analyses."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, field_validator

from capstudy.data.subsets import Grouping
from capstudy.metrics.catalogue import DEFAULT_METRICS, RESOURCE_METRICS
from capstudy.metrics.judge.settings import LocalJudge, ServedJudge, judge_settings
from capstudy.metrics.models import Role
from capstudy.settings import Settings


class Evaluation(Settings):
    references: PositiveInt | None = None
    # Each metric is built in, installed under an entry point, or given as `module:Class`.
    metrics: Annotated[tuple[str, ...], Field(min_length=1)] = DEFAULT_METRICS
    scorer: Literal["capstudy", "official"] = "capstudy"
    spice: bool = False
    # Java's executable or home, for the official scorers and SPICE. By default the one on PATH.
    java: str | None = None
    # The folder with CoreNLP 3.6.0's jars, for SPICE. By default they are fetched once.
    corenlp: str | None = None
    # A hub name or a folder, in place of a role's default model.
    models: dict[Role, str] = {}  # noqa: RUF012
    # For a system, the roles of the models that took part in making its captions.
    tuned_with: dict[str, tuple[Literal[Role, "judge"], ...]] = {}  # noqa: RUF012
    # The model of the metric `judge`, and of the rounds that are judged by a model.
    judge: ServedJudge | LocalJudge | None = None
    # For CHAIR. By default the data set's instance annotations, and CHAIR's own synonyms.
    objects: str | None = None
    synonyms: str | None = None
    # A table of image_id, caption and rating, for `metric_agreement`.
    ratings: str | None = None
    # The score by which the report ranks the systems. By default it is the judge's, or CIDEr-D,
    # or else the first.
    rank_by: str | None = None
    # The columns of the data for each of whose values the systems are scored.
    by: tuple[Grouping, ...] = ()

    @property
    def resource_metrics(self) -> list[str]:
        """The study's metrics that need more than references.

        They may be slow, so they score only each system's test captions, and not each seed's or
        beam size's.
        """
        return [name for name in RESOURCE_METRICS if name in self.metrics]

    @field_validator("by", mode="before")
    @classmethod
    def _columns_by_name(cls, given: object) -> object:
        columns = given if isinstance(given, list | tuple) else [given]
        return [{"column": each} if isinstance(each, str) else each for each in columns]

    @field_validator("judge", mode="before")
    @classmethod
    def _judge_of_its_kind(cls, given: object) -> object:
        return None if given is None else judge_settings(given)

    @field_validator("metrics")
    @classmethod
    def _without_spice(cls, metrics: tuple[str, ...]) -> tuple[str, ...]:
        if "spice" in metrics:
            raise ValueError("SPICE has a job of its own; set evaluation.spice: true")
        return metrics


class Overlap(Settings):
    """Visual overlap with the training images (Devlin et al., section 5)."""

    neighbours: PositiveInt = 50
    share: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    curve_bins: Annotated[int, Field(ge=2)] = 5
