"""Settings of the human evaluations."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    SerializerFunctionWrapHandler,
    Strict,
    field_validator,
    model_serializer,
    model_validator,
)

from capstudy.settings import Settings, merged
from capstudy.study.papers import papers

ProtocolName = Literal["pairwise", "m1", "m2"]
# How a participant's part in a round can end.
Ending = Literal["finished", "stopped", "declined", "full"]
HUMAN = "human"
_Text = Annotated[str, Field(pattern=r"\S")]

# Each of these takes about eight minutes.
_SHARES = {"pairwise": 60, "m1": 20, "m2": 80}


class RoundSettings(Settings):
    protocols: Annotated[tuple[ProtocolName, ...], Field(min_length=1)] = ("pairwise",)
    systems: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    # For each item.
    judgments: PositiveInt = 5
    # For each judge, and how many of them a judge may miss.
    checks: Annotated[int, Field(ge=0, le=20)] = 4
    allowed_misses: NonNegativeInt = 0
    # What becomes of the answers of a judge who misses more.
    when_stopped: Literal["discard-all", "keep-checked"] = "discard-all"
    # Whose caption each system's is paired with.
    against: str = HUMAN

    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """These two settings are part of a key only where they differ from their defaults."""
        values = dump(self)
        for name in ("when_stopped", "against"):
            if values.get(name) == RoundSettings.model_fields[name].default:
                del values[name]
        return values

    @model_validator(mode="after")
    def _pairs_two_authors(self) -> Self:
        if self.against != HUMAN and not (
            self.protocols == ("pairwise",) and set(self.systems or ()) - {self.against}
        ):
            raise ValueError("`against` needs `protocols: [pairwise]`, and other `systems`")
        return self

    def judged(self, available: Sequence[str]) -> list[str]:
        """By default, those of the paper's systems that the study has."""
        in_papers = (paper.judged.get(self.protocols[0], ()) for paper in papers().values())
        default = [name for names in in_papers for name in names if name in available]
        opponent = [] if self.against == HUMAN else [self.against]
        return list(dict.fromkeys([*(self.systems or default), *opponent]))


class Parameters(Settings):
    """The names under which a platform adds its ids to the link. These are Prolific's."""

    participant: _Text = "PROLIFIC_PID"
    study: _Text = "STUDY_ID"
    session: _Text = "SESSION_ID"


class CrowdSettings(Settings):
    consent: _Text | None = None
    practice: bool = True
    # The screens that each participant judges, besides the checks.
    share: PositiveInt | dict[ProtocolName, PositiveInt] = Field(default_factory=dict)
    # The most participants that a round admits.
    seats: Annotated[int, Field(ge=1, le=100_000)] | None = None
    parameters: Parameters = Parameters()
    # YAML would read the code 0123 as the number 83.
    codes: dict[Ending, Annotated[_Text, Strict()]] = Field(default_factory=dict)
    # Where to send a participant. It may hold {code}, {participant}, {study} and {session}.
    redirect: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None

    @field_validator("redirect")
    @classmethod
    def _known_placeholders(cls, url: str | None) -> str | None:
        if re.search("[{}]", re.sub(r"\{(code|participant|study|session)\}", "", url or "")):
            raise ValueError("the placeholders are {code}, {participant}, {study} and {session}")
        return url

    def screens(self, protocol: ProtocolName) -> int:
        if isinstance(self.share, int):
            return self.share
        return self.share.get(protocol, _SHARES[protocol])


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
    # It shapes no result, and its codes are secret, so it is stored in no plan or report.
    crowd: CrowdSettings = Field(default=CrowdSettings(), exclude=True)
    # These are laid over the papers' rounds. Null takes one away.
    rounds: dict[str, RoundSettings | None] = Field(default_factory=dict, validate_default=True)

    @field_validator("rounds", mode="before")
    @classmethod
    def _with_the_papers(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        rounds = {name: paper.round for name, paper in papers().items()}
        return merged(rounds, {str(name): settings for name, settings in given.items()})
