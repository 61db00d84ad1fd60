"""The Bradley-Terry ranking of the systems in each pairwise round that a model answered."""

from dataclasses import replace

from capstudy.analysis.results import Results
from capstudy.human.model_judgments import model_judgment_files, read_model_judgments
from capstudy.report import judged
from capstudy.report.table import Column, Table
from capstudy.report.target import Target, unless
from capstudy.report.targets.human_ranking import COLUMNS, METHOD, ranked_rows
from capstudy.report.targets.model_judgments import conduct_notes
from capstudy.study.plan import Plan

TITLE = "A model's ranking"


def _ranked_rounds(plan: Plan) -> list[str]:
    pairwise = {
        name: each for name, each in plan.model_rounds.items() if "pairwise" in each.protocols
    }
    return [name for name, settings in pairwise.items() if len(settings.screens("pairwise")) > 1]


def table(results: Results) -> Table:
    rounds = [
        answered
        for answered in read_model_judgments(results)
        if answered.summary.name in _ranked_rounds(results.plan)
        and answered.summary.tallies["pairwise"].judgments
    ]
    if not rounds:
        return Table.empty(TITLE, "The model gave no answer that could be read.")
    rows = [
        replace(row, cells={**row.cells, "judged_by": "model"})
        for answered in rounds
        for row in ranked_rows(results.plan, answered.summary)
    ]
    notes = [METHOD, *(conduct_notes(answered, "pairwise") for answered in rounds)]
    return Table(TITLE, [*COLUMNS, Column("judged_by", None)], rows, notes)


TARGET = Target(
    name="model_ranking",
    title=TITLE,
    reads=model_judgment_files,
    settings=(),
    lack=unless(_ranked_rounds, "No round with `judged_by: model` compares more than one pair."),
    table=table,
    section=judged.BY_MODEL,
)
