"""Every system's scores for each value of a column of the data, such as nocaps' domains."""

from dataclasses import replace

from capstudy.analysis import grouped_scores
from capstudy.analysis.results import Results, remark_files
from capstudy.analysis.stored import GROUP_SCORES
from capstudy.report.rows import main_keys, score_caveats, score_column, system_row
from capstudy.report.score_cells import INTERVALS, SYSTEM
from capstudy.report.table import Cell, Column, Number, Table
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan

TITLE = "Scores by the values of a column"


def reads(plan: Plan) -> list[str]:
    return [plan.paths.group_scores(), *grouped_scores.dependencies(plan), *remark_files(plan.rows)]


def table(results: Results) -> Table:
    plan, rows = results.plan, []
    scores = results.table(results.paths.group_scores(), GROUP_SCORES)
    for (column, value), group in scores.groupby(["column", "value"], sort=False):
        for name, of_system in group.groupby("system", sort=False):
            system = plan.systems[str(name)]
            caveats = score_caveats(results, system)
            images = int(of_system["images"].iloc[0])
            cells: dict[str, Cell] = {"column": str(column), "value": str(value), "images": images}
            for each in of_system.itertuples():
                notes = caveats.get(str(each.metric), ())
                cells[each.metric] = Number(each.score, (each.low, each.high), notes=notes)
            rows.append(
                replace(system_row(system, cells, results=results), group=f"{column}={value}")
            )
    shown, scored = main_keys(plan), set(scores["metric"])
    columns = [
        SYSTEM,
        Column("column", "Column"),
        Column("value", "Value"),
        Column("images", "Images"),
        *(score_column(plan, key) for key in shown),
        *(Column(key, None) for key in plan.measures.titles if key in scored - {*shown}),
    ]
    notes = [
        f"{INTERVALS} Each interval stands alone. To test a difference, state a claim.",
        "CIDEr-D keeps the weights of the whole test split. The CSV file has every score.",
    ]
    return Table(TITLE, columns, rows, notes, best_in_groups=True)


TARGET = Target(
    name="scores_by",
    title=TITLE,
    reads=reads,
    settings=("evaluation",),
    lack=unless(lambda plan: plan.groups, "The study names no column under evaluation.by."),
    table=table,
    section="Scores",
)
