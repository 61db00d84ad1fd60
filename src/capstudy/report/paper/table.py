"""Chosen systems and metrics as one table, with marks for significant differences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from capstudy.analysis.results import Results, remark_files
from capstudy.metrics.catalogue import MOSTLY_LENGTH
from capstudy.report.rows import score_cells, score_column, score_notes, system_row
from capstudy.report.score_cells import INTERVALS, SYSTEM
from capstudy.report.table import Name, Number, Table
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

LEVEL, RESAMPLES = 0.05, 10_000


def reads(plan: Plan, systems: Sequence[StudySystem]) -> list[str]:
    in_folds = [each.systems[system.name] for each in plan.folds or [plan] for system in systems]
    return [
        *(plan.paths.scores(system.name, "test") for system in systems),
        *remark_files(in_folds),
    ]


def significant(p_values: Mapping[tuple[str, str], float]) -> set[tuple[str, str]]:
    """Return the cells whose p-values are significant after Holm's correction."""
    passed = set()
    for rank, cell in enumerate(sorted(p_values, key=p_values.__getitem__)):
        if p_values[cell] > LEVEL / (len(p_values) - rank):
            break
        passed.add(cell)
    return passed


def chosen_table(
    results: Results, titles: Mapping[str, str], keys: Sequence[str], baseline: str, intervals: bool
) -> Table:
    """Build a table of the chosen systems, each tested against `baseline`.

    `titles` maps each system's name to the title of its row.
    """
    plan = results.plan
    files = {name: plan.paths.scores(name, "test") for name in titles}
    against = results.statistics(files[baseline])
    notes_by_key = (results.statistics(file).notes().items() for file in files.values())
    of_length = {key for found in notes_by_key for key, notes in found if MOSTLY_LENGTH in notes}
    tests = {
        (name, key): difference
        for name in titles.keys() - {baseline}
        for key, difference in results.statistics(files[name])
        .compare(against, 0, RESAMPLES)
        .items()
        if key in keys and key not in of_length
    }
    marked = significant({cell: difference.p_value for cell, difference in tests.items()})
    above, below = (
        f"Significantly {side} than {titles[baseline]}." for side in ("higher", "lower")
    )
    rows = []
    for name, title in titles.items():
        system = plan.systems[name]
        cells = score_cells(results, files[name], keys, system)
        for key, cell in cells.items():
            if isinstance(cell, Number):
                marks = (
                    [above if tests[name, key].delta > 0 else below]
                    if (name, key) in marked
                    else []
                )
                untested = ["Not tested."] if name != baseline and (name, key) not in tests else []
                shown = cell.interval if intervals else None
                cells[key] = replace(cell, interval=shown, notes=[*marks, *untested, *cell.notes])
        row = system_row(system, {"system": Name(name, title), **cells}, results=results)
        rows.append(replace(row, group=""))
    notes = [score_notes(results)[0], *[INTERVALS] * intervals]
    if tests:
        notes.append(
            f"The best is in bold. Marks are from a paired bootstrap over images, at {LEVEL:.0%} "
            f"after Holm's correction for {len(tests)} tests. They do not allow for seeds."
        )
    columns = [SYSTEM, *(score_column(plan, key) for key in keys)]
    return Table("Scores", columns, rows, notes, {above: "*", below: "\u2020"})
