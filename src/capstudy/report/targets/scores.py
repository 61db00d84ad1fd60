"""Every system's scores on the test split."""

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import STANDARD_KEYS
from capstudy.report.rows import (
    INTERVALS,
    score_cells,
    score_columns,
    score_files,
    score_table,
    system_row,
)
from capstudy.report.table import Table
from capstudy.study.plan import Plan

SETTINGS = ("evaluation",)


def reads(plan: Plan) -> list[str]:
    return score_files(plan, plan.rows)


def table(results: Results) -> Table:
    return score_table(results, "Scores", results.plan.rows, [*STANDARD_KEYS, "perplexity"])


def partial_table(results: Results, outside: str) -> Table:
    """For an outside system that lacks some test images: every row, on those that it has."""
    plan, columns = results.plan, score_columns(results.plan)
    keys = [column.key for column in columns[1:]]
    rows = [
        system_row(own, score_cells(results, plan.paths.scores_on(outside, own.name, "test"), keys))
        for own in plan.comparable_systems(outside)
    ]
    note = (
        f"Every row is scored on the {plan.outside[outside].images:,} test images that {outside} "
        "has, so these figures cannot be compared with those of other tables."
    )
    return Table(f"Scores on the images of {outside}", columns, rows, [note, INTERVALS])
