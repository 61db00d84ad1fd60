"""How well each metric agrees with Flickr8k's expert ratings."""

from capstudy.analysis.results import Results
from capstudy.analysis.stored import AGREEMENT
from capstudy.data.ratings import EXPERT_RATINGS
from capstudy.metrics.catalogue import TITLES
from capstudy.report.table import Column, Name, Number, Row, Table
from capstudy.study.plan import Plan

TITLE = "Agreement of the metrics with expert ratings"


def reads(plan: Plan) -> list[str]:
    return [plan.paths.agreement()] if plan.ratings else []


def table(results: Results) -> Table:
    if not results.study.language.is_english:
        return Table.empty(TITLE, "The expert ratings are of English captions.")
    if not results.plan.ratings:
        return Table.empty(
            TITLE, f"This data set has no expert ratings (Flickr8k's {EXPERT_RATINGS})."
        )
    found = results.record(results.paths.agreement(), AGREEMENT)
    rows = [
        Row(
            {"metric": Name(key, TITLES[key]), "tau_c": Number(tau, tuple(found["intervals"][key]))}
        )
        for key, tau in found["tau_c"].items()
    ]
    notes = [
        f"Times 100. Each of the {found['ratings']:,} ratings of {found['pairs']:,} pairs is a "
        f"row. The {found['left_out']:,} pairs whose caption is one of the image's references are "
        "left out.",
        "In brackets: 95% intervals, from resampling the rated images.",
        "The ratings are those of Hodosh, Young and Hockenmaier (2013).",
    ]
    columns = [Column("metric", "Metric"), Column("tau_c", "Kendall's tau-c", best="highest")]
    return Table(TITLE, columns, rows, notes)
