"""What the two tables of human judgments share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from capstudy.human.rounds import HUMAN
from capstudy.human.summary import RoundSummary
from capstudy.human.tally import krippendorff_alpha, verdict
from capstudy.report.rows import system_row
from capstudy.report.table import Blank, Cell, Name, Number, Row
from capstudy.study.human import ProtocolName
from capstudy.study.plan import Plan
from capstudy.systems.catalogue import style_of

Votes = Mapping[str, Sequence[str]]
_EARLIER = (
    "Judged on captions that this system no longer gives, so the row is not today's system. "
    "To judge that, add a round under human.rounds."
)


def row(plan: Plan, own: RoundSummary, author: str, cells: Mapping[str, Cell]) -> Row:
    cells = {"round": own.name, **cells}
    if author == HUMAN:
        return Row({"system": Name(HUMAN, "Human"), **cells}, competes=False, group=own.name)
    if author in own.current:
        return replace(system_row(plan.systems[author], cells), group=own.name)
    earlier = Name(f"{author}@{own.name}", f"An earlier {style_of(author).title}")
    return Row({"system": earlier, **cells}, [_EARLIER], competes=False, group=own.name)


def notes(rounds: Sequence[RoundSummary]) -> list[str]:
    return [
        "In brackets: 95% intervals, from resampling the judged images.",
        "Agreement is Krippendorff's alpha between judges: 1 is full, and 0 is chance.",
        *(counts.summary for own in rounds for counts in own.tallies.values()),
    ]


def awaiting(plan: Plan, protocols: Sequence[ProtocolName]) -> str:
    rounds = [name for name, own in plan.rounds.items() if set(own.protocols) & set(protocols)]
    if not rounds:
        return (
            "None of the systems that the paper judged is in this study. Name others under "
            "human.rounds."
        )
    return (
        f"This table awaits judgments. Collect them with: capstudy judge --study {plan.name} "
        f"--round {rounds[0]}. For a crowd platform, see capstudy judge export --help. Then run "
        "the study again."
    )


def percentage(votes: Votes, *wanted: str) -> Cell:
    """Of the judged images, those whose verdict is one of `wanted`."""
    from capstudy.metrics.resampling import RESAMPLES, interval, resampled_totals

    if not votes:
        return Blank("Awaits judgments.")
    verdicts = 100 * np.array([[verdict(votes[image], wanted)] for image in sorted(votes)])
    (totals,) = resampled_totals([verdicts], 0, RESAMPLES)
    return Number(verdicts.mean(), interval(totals / len(verdicts)))


def agreement(votes: Votes) -> Cell:
    alpha = krippendorff_alpha(votes.values())
    return (
        Blank("Not defined: no image has two votes, or all votes are the same.")
        if alpha is None
        else alpha
    )
