"""All that tables need of a study's judgments, as a file in results/."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from pydantic import BaseModel

from capstudy.analysis.results import Results
from capstudy.human.rounds import Round, issued_folders, judgments_fingerprint
from capstudy.human.tally import Match, Tally, all_answers, tally
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.study.human import EACH_OTHER, HUMAN, ProtocolName

JUDGMENT_SUMMARY = Format("judgment-digest", 2)


@dataclass(frozen=True)
class Size:
    """The size of one protocol of a round."""

    images: int
    items: int
    judgments: int
    judges: int


class RoundSummary(BaseModel, frozen=True):
    name: str
    # The fingerprint of the round's key, which changes with the round's settings and captions.
    key: str
    systems: list[str]
    against: str = HUMAN
    sizes: dict[ProtocolName, Size]
    tallies: dict[ProtocolName, Tally] = {}
    # The systems that still give the captions that were shown.
    current: list[str] = []

    @property
    def matches(self) -> list[Match]:
        """The pairs of authors that the round's pairwise protocol sets against each other."""
        if self.against == EACH_OTHER:
            return [Match.between(*pair) for pair in combinations(self.systems, 2)]
        return [Match(name, self.against, name) for name in self.systems if name != self.against]

    def is_like(self, other: "RoundSummary") -> bool:
        """Whether two counts, such as people's and a model's, are of one round's pairings."""
        return (self.name, self.against) == (other.name, other.against)


class Summary(BaseModel, frozen=True):
    # The fingerprint of judgments/ when this summary was made.
    fingerprint: str
    rounds: list[RoundSummary]

    def judged_rounds(self, protocols: Sequence[ProtocolName]) -> list[RoundSummary]:
        """Return the rounds with a judge under any of these protocols.

        The rounds keep only the tallies of these protocols.
        """
        found = []
        for judged_round in self.rounds:
            tallies = {
                name: judged_round.tallies[name]
                for name in protocols
                if name in judged_round.tallies
            }
            if any(counts.judges or counts.dropped for counts in tallies.values()):
                found.append(judged_round.model_copy(update={"tallies": tallies}))
        return found


def read_summary(results: Results) -> Summary:
    return Summary(**results.record(results.paths.judgments(), JUDGMENT_SUMMARY))


def outline(judging_round: Round) -> RoundSummary:
    """Summarise a draft, or an issued round, without any answers."""
    sizes = {
        protocol: Size(
            len(next(iter(judging_round.key.captions.values()))),
            len(judging_round.real(protocol)),
            judging_round.needed(protocol),
            judging_round.fewest_judges(protocol),
        )
        for protocol in judging_round.sheet
    }
    key = fingerprint(judging_round.key.model_dump(mode="json"))
    systems, against = list(judging_round.key.captions), judging_round.key.settings.against
    return RoundSummary(
        name=judging_round.name, key=key, systems=systems, against=against, sizes=sizes
    )


def judged_systems(study: str) -> set[str]:
    """Return the systems that any issued round shows."""
    return {name for folder in issued_folders(study) for name in Round.load(folder).key.captions}


def summarise(study: str, captions: Callable[[str], Mapping[str, str]]) -> Summary:
    """Tally every issued round of a study.

    `captions` gives a system's present test captions, or none if the system has left the study.
    """
    state, rounds = judgments_fingerprint(study), []
    for issued in map(Round.load, issued_folders(study)):
        answers, shown = all_answers(issued), issued.key.captions
        found = {
            "tallies": {
                protocol: _anonymous(tally(issued, protocol, answers)) for protocol in issued.sheet
            },
            "current": [name for name in shown if shown[name].items() <= captions(name).items()],
        }
        rounds.append(outline(issued).model_copy(update=found))
    return Summary(fingerprint=state, rounds=rounds)


def _anonymous(counts: Tally) -> Tally:
    """Hide the names of dropped judges who came from a file, because results get published.

    The page makes its judges' names up, but a file has workers' real ids.
    """
    dropped = [
        name if re.fullmatch(r"(pairwise|m1|m2)-(judge|crowd)-\d+", name) else "one from a file"
        for name in counts.dropped
    ]
    return replace(counts, dropped=dropped)
