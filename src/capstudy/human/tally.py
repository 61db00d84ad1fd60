"""From answers to a verdict on each image, and the judges' agreement."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from capstudy.errors import first_few
from capstudy.human.answer_files import imported_answers
from capstudy.human.responses import ResponseStore
from capstudy.human.rounds import HUMAN, Answer, Round
from capstudy.study.human import ProtocolName


@dataclass(frozen=True)
class Tally:
    """One protocol of one round."""

    name: str
    needed: int
    # By author and image: each judge's vote.
    votes: dict[str, dict[str, list[str]]]
    judgments: int
    judges: int
    dropped: list[str]
    # Answers on a photograph that the judge had seen, or under the judge's second protocol.
    repeats: int

    @property
    def summary(self) -> str:
        names = f" ({first_few(self.dropped, 20)})" if self.dropped else ""
        text = (
            f"Round {self.name}: {self.judgments:,} of {self.needed:,} judgments. Judges kept: "
            f"{self.judges}. Dropped by the attention checks: {len(self.dropped)}{names}."
        )
        if self.repeats:
            text += (
                f" Set aside, for a photograph seen before or a second protocol: {self.repeats:,}."
            )
        return text


def all_answers(issued: Round) -> list[Answer]:
    return [*ResponseStore(issued).answers(), *imported_answers(issued)]


def tally(issued: Round, protocol: ProtocolName, answers: Sequence[Answer]) -> Tally:
    """A platform cannot keep a worker from a photograph twice, so only the first answer counts."""
    dropped, seen = issued.dropped(answers), set()
    groups: dict[str, ProtocolName] = {}
    votes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    judges, judgments, repeats = set(), 0, 0
    for judge, item_id, choices in answers:
        asked, item = issued.items[item_id]
        secret, group = issued.key.items[item_id], groups.setdefault(judge, asked)
        if asked != protocol:
            continue
        judges.add(judge)
        if judge in dropped or secret.expected:
            continue
        if group != protocol or (judge, item.photograph) in seen:
            repeats += 1
            continue
        seen.add((judge, item.photograph))
        judgments += 1
        for author, vote in _votes(protocol, secret.authors, choices):
            votes[author][secret.image_id].append(vote)
    name, kept = f"{issued.name}, {protocol}", len(judges - dropped)
    return Tally(
        name,
        issued.needed(protocol),
        dict(votes),
        judgments,
        kept,
        sorted(judges & dropped),
        repeats,
    )


def _votes(
    protocol: ProtocolName, authors: list[str], choices: tuple[str, ...]
) -> Iterable[tuple[str, str]]:
    """Pairwise: better, equal or worse, of the system. M1 and M2: pass or fail."""
    if protocol != "pairwise":
        return zip(
            authors, ("fail" if c in ("worse", "system") else "pass" for c in choices), strict=True
        )
    place = 1 - authors.index(HUMAN)
    preferred = {("first", "second")[place]: "better", "equal": "equal"}
    return [(authors[place], preferred.get(choices[0], "worse"))]


def verdict(votes: Sequence[str], wanted: Sequence[str]) -> float:
    """1 if the commonest vote is among `wanted`. Votes that tie for commonest share the count."""
    counts = Counter(votes)
    leaders = [vote for vote, count in counts.items() if count == max(counts.values())]
    return sum(vote in wanted for vote in leaders) / len(leaders)


def krippendorff_alpha(units: Iterable[Sequence[str]]) -> float | None:
    """For nominal votes: 1 is full agreement and 0 is chance. None where it is not defined."""
    counts = [Counter(votes) for votes in units if len(votes) > 1]

    def unlike_pairs(own: Counter[str]) -> float:
        return (own.total() ** 2 - sum(n * n for n in own.values())) / (own.total() - 1)

    expected = unlike_pairs(sum(counts, Counter())) if counts else 0
    return 1 - sum(map(unlike_pairs, counts)) / expected if expected else None
