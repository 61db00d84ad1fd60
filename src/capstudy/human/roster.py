"""For a round's owner: who has taken part, how they did, who is to be paid, and what is lacking."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import median
from typing import NamedTuple

from capstudy.human.assignment import Pool
from capstudy.human.judges import Judge
from capstudy.human.responses import ResponseStore
from capstudy.human.rounds import Answer, Round
from capstudy.human.tally import tally, votes_of
from capstudy.study.human import ProtocolName
from capstudy.text.escaping import csv_text

HEADINGS = (
    "Judge", "Participant", "State", "Started, UTC", "Answers", "Minutes", "Seconds each",
    "Checks missed", "Agreement, %",
)  # fmt: skip
_PAYMENTS = ("participant", "study", "session", "pay", "state", "answers", "minutes", "judge")


class Entry(NamedTuple):
    judge: Judge
    state: str
    started: str
    answers: int
    # From their arrival to their last answer.
    minutes: float | None
    # The median time for which a photograph was visible.
    seconds: float | None
    missed: int
    checks: int
    # Of the pairs of their vote and a trusted judge's on the same caption, the share that agree.
    agreement: float | None

    @property
    def cells(self) -> list[str]:
        def shown(value: float | None, digits: int) -> str:
            return "" if value is None else f"{value:.{digits}f}"

        return [
            *(self.judge.name, self.judge.participant or "", self.state, self.started),
            *(str(self.answers), shown(self.minutes, 1), shown(self.seconds, 1)),
            *(f"{self.missed} of {self.checks}", shown(self.agreement, 0)),
        ]

    @property
    def pay(self) -> str:
        """Whether to pay for a part of a share is the owner's decision."""
        return "yes" if self.state == "finished" else "review" if self.answers else "no"


class Roster(NamedTuple):
    name: str
    # Sentences on each protocol.
    progress: list[str]
    entries: list[Entry]

    @property
    def participants(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.judge.participant]

    def payments(self) -> str:
        rows: list[Sequence[object]] = [_PAYMENTS]
        for own in self.participants:
            ids = own.judge.participant, own.judge.study, own.judge.session
            minutes = own.minutes and round(own.minutes, 1)
            rows.append([*ids, own.pay, own.state, own.answers, minutes, own.judge.name])
        return csv_text(rows)


def roster(store: ResponseStore) -> Roster:
    issued, pool = store.round, store.read()
    given = {judge: judge.answers() for judge in pool.judges.values()}
    answers = [*(answer for own in given.values() for answer in own), *store.imported]
    agreements = _agreements(issued, answers)
    entries = [_entry(pool, judge, own, agreements.get(judge.name)) for judge, own in given.items()]
    progress = []
    for protocol in issued.sheet:
        states = Counter(own.state for own in entries if own.judge.protocol == protocol)
        counts = ", ".join(f"{count:,} {state}" for state, count in sorted(states.items()))
        progress += [tally(issued, protocol, answers).summary]
        progress += [f"On the page: {counts}."] if states else []
        progress += [still_needed(pool, protocol)]
    return Roster(issued.name, progress, entries)


def still_needed(pool: Pool, protocol: ProtocolName) -> str:
    if not (missing := pool.demand[protocol].missing_by_row().sum()):
        return "No more judgments are needed."
    text = f"Judgments still needed: {missing:,}."
    if crowd := pool.crowd:
        needed, seats = pool.participants_needed(protocol, crowd), pool.seats(crowd)
        free = max(0, seats - len(pool.participants))
        text += f" Participants to recruit, besides those at work: {needed:,}."
        text += f" Free seats: {free:,} of {seats:,}."
        return text + (" Raise human.crowd.seats, and serve it again." if needed > free else "")
    if pool.invited(protocol) and (lacking := pool.links_lacking(protocol)):
        text += f" The present links cannot finish the round. More links needed: {lacking:,}."
        text += " Start capstudy judge again, without --judges, to get them."
    elif (invited := len(pool.invited(protocol))) and (
        lacking := pool.links_lacking(protocol, absent_return=False)
    ):
        text += f" Unless those who left return, that takes --judges {invited + lacking}."
    return text


def _entry(pool: Pool, judge: Judge, answers: Sequence[Answer], agreement: float | None) -> Entry:
    assigned = judge.assignments.values()
    times = [own.answered for own in assigned if own.answered]
    seconds = [own.seconds for own in assigned if own.seconds is not None]
    start = judge.joined or min([*times, *(own.dealt for own in assigned)], default=None)
    checks = [answer for answer in answers if pool.round.key.items[answer.item].expected]
    if judge.ending or not start:
        state: str = judge.ending or "not started"
    elif times and not judge.participant and not pool.left(judge):
        state = "finished"
    else:
        state = "working" if judge in pool.present else "left"
    return Entry(
        judge,
        state,
        f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d %H:%M}" if start else "",
        len(times),
        (max(times) - start) / 60 if times and start else None,
        median(seconds) if seconds else None,
        sum(map(pool.round.misses, checks)),
        len(checks),
        agreement,
    )


def _agreements(issued: Round, answers: Sequence[Answer]) -> dict[str, float]:
    counted = set(issued.counted(answers))
    real = [answer for answer in answers if not issued.key.items[answer.item].expected]
    cast = [(answer, *vote) for answer in real for vote in votes_of(issued, answer)]
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for answer, author, vote in cast:
        votes[answer.item, author][vote] += answer in counted
    same, pairs = Counter[str](), Counter[str]()
    for answer, author, vote in cast:
        same[answer.judge] += votes[answer.item, author][vote] - (answer in counted)
        pairs[answer.judge] += votes[answer.item, author].total() - (answer in counted)
    return {judge: 100 * same[judge] / count for judge, count in pairs.items() if count}
