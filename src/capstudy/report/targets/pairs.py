"""The difference between each pair of systems, with intervals that hold together."""

from capstudy.analysis.results import Results
from capstudy.claims.ranking import read_ranking
from capstudy.metrics.catalogue import MOSTLY_LENGTH
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Column, Name, Number, Row, Table
from capstudy.report.target import Target
from capstudy.report.targets import ranking
from capstudy.study.plan import Plan

TITLE = "Which pairs differ?"


def reads(plan: Plan) -> list[str]:
    return [plan.paths.ranking()]


def table(results: Results) -> Table:
    found, plan = read_ranking(results), results.plan
    rows = [
        Row(
            {
                "system": Name(pair.ahead, plan.systems[pair.ahead].title),
                "other": Name(pair.behind, plan.systems[pair.behind].title),
                "metric": plan.ranked_by,
                "difference": Number(pair.estimate.difference, pair.estimate[1:]),
                "differs": "yes" if pair.differs else "not shown",
            },
            group=pair.ahead,
        )
        for pair in found.pairs
    ]
    columns = [
        SYSTEM,
        Column("other", "Against"),
        Column("metric", None),
        Column("difference", f"Difference in {plan.measures.titles[str(plan.ranked_by)]}"),
        Column("differs", "Do they differ?"),
    ]
    return Table(
        TITLE, columns, rows, [ranking.method(found), *[MOSTLY_LENGTH] * bool(found.too_long)]
    )


TARGET = Target(
    name="pairs",
    title=TITLE,
    reads=reads,
    settings=(),
    lack=ranking.lack,
    table=table,
    pools_folds=True,
)
