"""What the tables of human judgments share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from capstudy.human.summary import RoundSummary
from capstudy.human.tally import SCORES, Tally, krippendorff_alpha
from capstudy.report.rows import system_row
from capstudy.report.table import Blank, Cell, Name, Number, Row
from capstudy.study.human import HUMAN, ProtocolName, RoundSettings
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem
from capstudy.systems.catalogue import describe

SECTION, BY_MODEL = "Human evaluation", "A model as judge"
AGREEMENT = "Agreement is Krippendorff's alpha between judges: 1 is full, and 0 is chance."
Votes = Mapping[str, Sequence[str]]
_EARLIER = (
    "Judged on captions that this system no longer gives, so the row is not today's system. "
    "To judge that, add a round under human.rounds."
)


def row(plan: Plan, summary: RoundSummary, author: str, cells: Mapping[str, Cell]) -> Row:
    cells = {"round": summary.name, **cells}
    if author == HUMAN:
        return Row(
            {"system": name(plan, summary, author), **cells}, competes=False, group=summary.name
        )
    if author in summary.current:
        return replace(system_row(plan.systems[author], cells), group=summary.name)
    cells = {"system": name(plan, summary, author), **cells}
    return Row(cells, [_EARLIER], competes=False, group=summary.name)


def name(plan: Plan, summary: RoundSummary, author: str) -> Name:
    if author == HUMAN:
        return Name(HUMAN, "Human")
    if author in summary.current:
        return Name(author, plan.systems[author].title)
    return Name(f"{author}@{summary.name}", f"An earlier {describe(author).title}")


def notes(rounds: Sequence[RoundSummary]) -> list[str]:
    tallies = [counts for summary in rounds for counts in summary.tallies.values()]
    return [
        "In brackets: 95% intervals, which allow for the sample of images and for that of judges.",
        *(
            f"Round {counts.name} has intervals for its images alone, since {reason}"
            for counts in tallies
            if counts.judgments and (reason := counts.why_judges_are_unknown)
        ),
        AGREEMENT,
        *(counts.summary for counts in tallies),
    ]


def _begun(plan: Plan, protocols: Sequence[ProtocolName]) -> list[RoundSettings]:
    begun = (settings for settings, is_begun in plan.issued.values() if is_begun)
    return [settings for settings in begun if set(settings.protocols) & set(protocols)]


def systems(plan: Plan, protocols: Sequence[ProtocolName]) -> list[StudySystem]:
    """Return the rows that people have begun to judge under any of these protocols."""
    names = {name for settings in _begun(plan, protocols) for name in settings.systems or ()}
    return plan.rows_named(*sorted(names))


def lack(plan: Plan, protocols: Sequence[ProtocolName]) -> str:
    return "" if _begun(plan, protocols) else awaiting(plan, protocols)


def awaiting(plan: Plan, protocols: Sequence[ProtocolName]) -> str:
    rounds = [
        name for name, settings in plan.rounds.items() if set(settings.protocols) & set(protocols)
    ]
    if not rounds:
        return "The study has no such round of judging. Name its systems under human.rounds."
    return (
        f"This table awaits judgments. Collect them with: capstudy judge --study {plan.name} "
        f"--round {rounds[0]}. For one link to a crowd, add --crowd. Then run the study again."
    )


def percentage(tally: Tally, author: str, figure: str) -> Cell:
    """Return one of `SCORES` as a percentage of the author's judged images, with its interval."""
    from capstudy.human.intervals import judged_percentage

    if not tally.votes.get(author):
        return Blank("Awaits judgments.")
    return Number(*judged_percentage(tally, author, SCORES[figure]))


def agreement(votes: Votes) -> Cell:
    alpha = krippendorff_alpha(votes.values())
    return (
        Blank("Not defined: no image has two votes, or all votes are the same.")
        if alpha is None
        else alpha
    )
