"""Scores on the test images least and most like training images (Devlin et al., Table 7)."""

from capstudy.analysis.overlap import extremes
from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import TITLES
from capstudy.report.rows import INTERVALS, SYSTEM, main_keys, score_cells, system_row
from capstudy.report.table import Column, Table
from capstudy.study.plan import Plan

SETTINGS = ("overlap",)


def reads(plan: Plan) -> list[str]:
    return [
        "neighbours/test.parquet",
        *(f"scores/{system}.test.parquet" for system in plan.systems),
    ]


def table(results: Results) -> Table:
    settings, keys = results.study.overlap, main_keys(results.plan)
    bins = extremes(results.overlap(), settings.share)
    titles = {"whole": "whole set", **{name: f"{settings.share:.0%} {name}" for name in bins}}
    columns = [
        Column(f"{key}_{part}", f"{TITLES[key]}, {text}", best="highest")
        for key in keys
        for part, text in titles.items()
    ]
    rows = []
    for system in results.plan.systems:
        whole = results.statistics(system)
        parts = {"whole": whole, **{name: whole.subset(own) for name, own in bins.items()}}
        cells = {
            f"{key}_{part}": cell
            for part, statistics in parts.items()
            for key, cell in score_cells(statistics, keys).items()
        }
        rows.append(system_row(results.plan, system, cells))
    note = (
        f"A test image's overlap is its mean cosine with its {settings.neighbours} nearest "
        f"training images. Each bin has {len(bins['least']):,} images. CIDEr-D keeps the whole "
        "split's weights."
    )
    return Table(
        "Scores by visual overlap with training", [SYSTEM, *columns], rows, [note, INTERVALS]
    )
