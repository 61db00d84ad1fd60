"""Settings of the human evaluations."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from capstudy.settings import Settings, merged

ProtocolName = Literal["pairwise", "m1", "m2"]

# What each paper judged. Yao et al.'s CaptionBot can only be an outside system.
_JUDGED = {
    "pairwise": ("d-me+dmsm", "mrnn", "d-me+dmsm+mrnn", "knn"),
    "m1": ("lstm-a3", "captionbot", "lstm", "lrcn"),
    "m2": ("lstm-a3", "captionbot", "lstm", "lrcn"),
}


class RoundSettings(Settings):
    protocols: Annotated[tuple[ProtocolName, ...], Field(min_length=1)] = ("pairwise",)
    systems: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    # For each item.
    judgments: PositiveInt = 5
    # For each judge, and how many of them a judge may miss.
    checks: Annotated[int, Field(ge=0, le=20)] = 4
    allowed_misses: NonNegativeInt = 0

    def judged(self, available: Sequence[str]) -> list[str]:
        """By default, those of the paper's systems that the study has."""
        default = [name for name in _JUDGED[self.protocols[0]] if name in available]
        return list(dict.fromkeys(self.systems or default))


class Sampling(Settings):
    """All that decides which test images a round shows."""

    seed: int
    images: int
    # Of a sample that is stratified by visual overlap.
    bins: int | None = None
    neighbours: int | None = None


class HumanSettings(Settings):
    images: PositiveInt = 1000
    # Take equally many images from each bin of visual overlap.
    stratify: bool = False
    # Where the exported photographs will be hosted. The address of a folder.
    photographs_url: str | None = None
    # Laid over the papers' two. Null takes one away.
    rounds: dict[str, RoundSettings | None] = Field(default_factory=dict, validate_default=True)

    @field_validator("rounds", mode="before")
    @classmethod
    def _with_the_papers(cls, given: Any) -> Any:
        papers = {"devlin": {}, "yao": {"protocols": ["m1", "m2"], "judgments": 3}}
        return (
            merged(papers, {str(k): v for k, v in given.items()})
            if isinstance(given, dict)
            else given
        )
