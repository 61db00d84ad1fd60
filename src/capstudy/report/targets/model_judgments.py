"""How a model answered each round, and the estimate of people's answers where some judged too."""

from collections.abc import Iterator

from capstudy.analysis.results import Results
from capstudy.human.model_judgments import (
    ModelJudgments,
    model_judgment_files,
    read_model_judgments,
)
from capstudy.human.summary import RoundSummary, read_summary
from capstudy.human.tally import SCORES, Match, Tally
from capstudy.report import judged
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Blank, Cell, Column, Name, Number, Row, Table
from capstudy.report.target import Target, unless
from capstudy.study.human import HUMAN, ProtocolName
from capstudy.study.plan import Plan

TITLE = "A model's judgments"
_MEASURES = {
    "pairwise": Name("preference", "Preference"),
    "m1": Name("m1", "M1"),
    "m2": Name("m2", "M2"),
}
_WITH_PEOPLE = (
    "People judged a random part of the images. The corrected figure is the prediction-powered "
    "estimate of what people would say of them all, and is valid however poor the model is. The "
    "model's worth is the number of further judgments by the same people that would have narrowed "
    "the interval as much."
)


def reads(plan: Plan) -> list[str]:
    return [*model_judgment_files(plan), plan.paths.judgments()]


def conduct_notes(answered: ModelJudgments, protocol: ProtocolName) -> str:
    """Say who the judge was and how it behaved."""
    conduct = answered.conduct[protocol]
    said = [f"Round {answered.summary.name}, {protocol}: the judge is the model {answered.model}."]
    if conduct.unread:
        said.append(f"It gave no readable answer to {conduct.unread:,} of {conduct.items:,} items.")
    if conduct.checks:
        said.append(f"It missed {conduct.missed:,} of {conduct.checks:,} attention checks.")
    if conduct.is_dropped:
        said.append("A person would have been dropped for that, so it decides no claim by itself.")
    if protocol == "pairwise" and (pairs := conduct.items - conduct.unread):
        said.append(f"The order changed its answer in {_share(conduct.changed, pairs)} pairs.")
    if conduct.chose:
        longer = _share(conduct.chose_longer, conduct.chose)
        said.append(f"It took the longer caption in {longer} choices between unequal lengths.")
    return " ".join(said)


def _share(hits: int, count: int) -> str:
    return f"{hits / count:.1%} of {count:,}"


def _rows(
    plan: Plan, answered: ModelJudgments, protocol: ProtocolName, people: RoundSummary | None
) -> Iterator[Row]:
    summary, measure = answered.summary, _MEASURES[protocol]
    authors = [*summary.systems, *[HUMAN] * (protocol == "m2")]
    matches = summary.matches if protocol == "pairwise" else [Match(a, "", a) for a in authors]
    conduct, tally = answered.conduct[protocol], summary.tallies[protocol]
    for system, opponent, key in matches:
        cells: dict[str, Cell] = {
            "against": opponent and judged.name(plan, summary, opponent),
            "measure": measure,
            "by_model": Blank("The model gave no answer that could be read."),
            "judged_by": "model",
            "model": answered.model,
            **conduct.model_dump(),
        }
        if tally.votes.get(key):
            cells["by_model"] = judged.percentage(tally, key, measure.key)
        if people and {system, opponent} - {HUMAN, ""} <= set(people.current):
            cells |= _with_people(
                people.tallies.get(protocol), tally, key, measure.key, answered.images
            )
        yield judged.row(plan, summary, system, cells)


def _with_people(
    people: Tally | None, model: Tally, key: str, measure: str, sampled: list[str]
) -> dict[str, Cell]:
    from capstudy.human.prediction_powered import corrected_percentage

    if not (people and people.votes.get(key)):
        return {}
    corrected = corrected_percentage(people, model, key, SCORES[measure], sampled)
    return {
        "by_people": judged.percentage(people, key, measure),
        "corrected": Number(corrected.percentage, corrected.interval),
        "peoples_judgments": sum(map(len, people.votes[key].values())),
        "worth": corrected.worth,
    }


def table(results: Results) -> Table:
    rows, notes, by_people = list[Row](), list[str](), read_summary(results).rounds
    for answered in read_model_judgments(results):
        people = next(filter(answered.summary.is_like, by_people), None)
        for protocol in answered.conduct:
            rows += _rows(results.plan, answered, protocol, people)
            notes.append(conduct_notes(answered, protocol))
            if (tally := people and people.tallies.get(protocol)) and tally.judgments:
                reason = tally.why_judges_are_unknown
                notes += [f"People's intervals are for the images alone, since {reason}"] * bool(
                    reason
                )
    titles = {
        "against": "Against",
        "round": "Round",
        "measure": "Measure",
        "by_model": "The model, %",
    }
    method = [
        "In brackets: 95% intervals. The model sees each pair in both orders, and where they "
        "disagree its two answers share the image."
    ]
    if any("corrected" in row.cells for row in rows):
        titles |= {"by_people": "People, %", "corrected": "Corrected, %"}
        titles |= {"peoples_judgments": "People's judgments", "worth": "The model's worth"}
        method.append(_WITH_PEOPLE)
    hidden = (Column(key, None) for key in rows[0].cells if key not in (*titles, "system"))
    return Table(
        TITLE, [SYSTEM, *map(Column, titles, titles.values()), *hidden], rows, method + notes
    )


TARGET = Target(
    name="model_judgments",
    title=TITLE,
    reads=reads,
    settings=(),
    lack=unless(lambda plan: plan.model_rounds, "No round has `judged_by: model`."),
    table=table,
    section=judged.BY_MODEL,
)
