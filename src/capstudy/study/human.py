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

# Each protocol's default number of screens for a participant, which take about eight minutes.
_SHARES = {"pairwise": 60, "m1": 20, "m2": 80}


class RoundSettings(Settings):
    protocols: Annotated[tuple[ProtocolName, ...], Field(min_length=1)] = ("pairwise",)
    systems: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    # The number of judgments to collect for each item.
    judgments: PositiveInt = 5
    # The number of checks that each judge is given, and how many of them a judge may miss.
    checks: Annotated[int, Field(ge=0, le=20)] = 4
    allowed_misses: NonNegativeInt = 0
    # What becomes of the answers of a judge who misses more checks than that.
    when_stopped: Literal["discard-all", "keep-checked"] = "discard-all"
    # The author of the caption that each system's caption is paired with: a human, or a system.
    against: str = HUMAN

    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave `when_stopped` and `against` out of a dump if they have their default values.

        They are then part of a key only where they differ from the defaults.
        """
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
        """List the systems that the round judges, with the opponent if that is a system.

        By default they are the `available` systems that a paper judged by the round's first
        protocol.
        """
        in_papers = (paper.judged.get(self.protocols[0], ()) for paper in papers().values())
        default = [name for names in in_papers for name in names if name in available]
        opponent = [] if self.against == HUMAN else [self.against]
        return list(dict.fromkeys([*(self.systems or default), *opponent]))


class Parameters(Settings):
    """The names under which a platform adds its ids to the link. The defaults are Prolific's."""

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
    # The codes must be strings, because YAML would read an unquoted 0123 as the number 83.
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
    # These two are set only for a sample that is stratified by visual overlap.
    bins: int | None = None
    neighbours: int | None = None


class HumanSettings(Settings):
    images: PositiveInt = 1000
    # Take equally many images from each bin of visual overlap.
    stratify: bool = False
    # The URL of the folder where the exported photographs will be hosted.
    photographs_url: str | None = None
    # The crowd's settings are stored in no plan or report, because they affect no result and their
    # codes are secret.
    crowd: CrowdSettings = Field(default=CrowdSettings(), exclude=True)
    # These rounds are laid over the papers' rounds. Setting a round to null removes it.
    rounds: dict[str, RoundSettings | None] = Field(default_factory=dict, validate_default=True)

    @field_validator("rounds", mode="before")
    @classmethod
    def _with_the_papers(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        rounds = {name: paper.round for name, paper in papers().items()}
        return merged(rounds, {str(name): settings for name, settings in given.items()})
