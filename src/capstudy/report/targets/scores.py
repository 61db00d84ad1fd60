"""Every system's scores on the test split."""

from dataclasses import replace

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import STANDARD_KEYS, UNRANKED, diversity_note
from capstudy.report.rows import score_cells, score_columns, score_files, score_table, system_row
from capstudy.report.score_cells import INTERVALS
from capstudy.report.table import Table
from capstudy.report.target import Target
from capstudy.study.plan import Plan


def reads(plan: Plan) -> list[str]:
    return score_files(plan, plan.rows)


def table(results: Results) -> Table:
    diversity = [key for key in results.plan.measures.resource_keys if key in UNRANKED]
    is_modelled = any(system.language_model for system in results.plan.rows)
    standard = STANDARD_KEYS if results.plan.manifest.has_references else ()
    keys = [*standard, *["perplexity"] * is_modelled, *diversity]
    found = score_table(results, "Scores", results.plan.rows, keys)
    return replace(found, notes=[*found.notes, *([diversity_note(diversity)] if diversity else [])])


def partial_table(results: Results, outside: str) -> Table:
    """Build the table of every system's scores on just the images that an outside system has."""
    plan, columns = results.plan, score_columns(results.plan)
    keys = [column.key for column in columns[1:]]
    files = {
        system: plan.paths.scores_on(outside, system.name, "test")
        for system in plan.comparable_systems(outside)
    }
    rows = [
        system_row(system, score_cells(results, file, keys, system), results=results)
        for system, file in files.items()
    ]
    note = (
        f"Every row is scored on the {plan.outside[outside].images:,} test images that {outside} "
        "has, so these figures cannot be compared with those of other tables."
    )
    return Table(f"Scores on the images of {outside}", columns, rows, [note, INTERVALS])


TARGET = Target(
    name="scores",
    title="Scores",
    reads=reads,
    settings=("evaluation",),
    table=table,
    pools_folds=True,
    section="Scores",
)
