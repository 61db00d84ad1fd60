"""Whether each of the papers' findings holds in this study."""

from collections.abc import Sequence

import pandas as pd

from capstudy.analysis.results import Results
from capstudy.claims.stored import Finding, read_findings
from capstudy.report.figure import BLUE, FAINT, INK, MUTED, VERMILION, Chart, canvas, wrapped
from capstudy.report.table import Cell, Column, Name, Number, Row, Table
from capstudy.study.claims import Claim
from capstudy.study.plan import Plan
from capstudy.study.published import published
from capstudy.systems.catalogue import style_of

TITLE = "Do the findings hold?"
_MARKS = {"holds": (BLUE, "o"), "reversed": (VERMILION, "s"), "undecided": (MUTED, "D")}


def state(plan: Plan) -> list[object]:
    return [claim.published_cells for claim in plan.claims.values()]


def reads(plan: Plan) -> list[str]:
    return [plan.paths.verdicts()]


def tested(results: Results) -> list[Finding]:
    return read_findings(results.path(results.paths.verdicts()))


def comparison(plan: Plan, claim: Claim) -> str:
    """Such as `BLEU-4: k-NN - MRNN > -1`."""
    one, other = (
        (plan.systems[system].title if system in plan.systems else style_of(system).title)
        + (f" at beam {beam}" if beam else "")
        for system, beam in zip(claim.systems, claim.beams or (None, None), strict=True)
    )
    side, bound = claim.bound
    part = f", {claim.images} overlapping images" if claim.images != "all" else ""
    return f"{plan.titles[claim.metric]}{part}: {one} \u2013 {other} {'><'[side < 0]} {bound:zg}"


def source(claim: Claim) -> str:
    """The paper's table, and its two cells."""
    if claim.source is None:
        return ""
    cells = ": {:.1f} \u2013 {:.1f}".format(*claim.published_cells) if claim.published_cells else ""
    return published().tables[claim.source].citation + cells


def published_difference(claim: Claim) -> float | None:
    return round(cells[0] - cells[1], 6) if (cells := claim.published_cells) else None


def method(found: Sequence[Finding]) -> list[str]:
    count = sum(own.estimate is not None for own in found)
    level = f"each is a {100 - 5 / count:.2f}% interval" if count else "none could be tested"
    return [
        "A finding holds if the whole interval is on the claimed side of its bound, and is "
        "reversed if it is wholly on the other. Undecided is not evidence against it.",
        "The intervals are from a paired bootstrap on the test split, and hold together with 95% "
        f"confidence: of the {count} claims tested, {level}. They understate the spread of a few "
        "seeds where that is the larger noise.",
        "A neural system's score is the mean of its single models', not its ensemble's. The "
        "published differences are on COCO, with the papers' own features.",
    ]


def table(results: Results) -> Table:
    if not (found := tested(results)):
        return Table.empty(TITLE, "The study states no claims.")
    rows = []
    for own in found:
        cells: dict[str, Cell] = {
            "claim": Name(own.name, own.claim.says),
            "comparison": comparison(results.plan, own.claim),
            "published": published_difference(own.claim),
            "difference": own.estimate and Number(own.estimate.difference, own.estimate[1:]),
            "verdict": own.verdict,
            "metric": own.claim.metric,
            "margin": own.claim.margin,
            "images": own.images,
            "source": source(own.claim),
        }
        rows.append(Row(cells, [own.remark] if own.remark else [], group=own.claim.source or ""))
    columns = [
        Column("claim", "Finding", wraps=True),
        Column("comparison", "Claim", wraps=True),
        Column("published", "Published"),
        Column("difference", "Here"),
        Column("verdict", "Verdict"),
        *(Column(key, None) for key in ("metric", "margin", "images", "source")),
    ]
    return Table(TITLE, columns, rows, method(found))


def figure(results: Results) -> Chart:
    if not (found := [own for own in tested(results) if own.estimate]):
        return Chart.empty(TITLE, "No claim could be tested in this study.")
    metrics = list(dict.fromkeys(own.claim.metric for own in found))
    groups = [[own for own in found if own.claim.metric == metric] for metric in metrics]
    drawing, records = canvas(0.24 * len(found) + 0.45 * len(groups) + 0.2), []
    panels = drawing.subplots(len(groups), squeeze=False, height_ratios=list(map(len, groups)))
    for axes, metric, group in zip(panels.flat, metrics, groups, strict=True):
        axes.axvline(0, color=FAINT, linewidth=1)
        for y, own in enumerate(group):
            assert own.estimate is not None
            (colour, marker), theirs = _MARKS[own.verdict], published_difference(own.claim)
            axes.plot(own.estimate[1:], [y, y], color=colour)
            axes.plot(own.estimate.difference, y, marker, color=colour)
            axes.plot(own.claim.bound[1], y, "|", color=INK, markersize=9, markeredgewidth=0.7)
            if theirs is not None:
                axes.plot(theirs, y, "x", color=INK, markeredgewidth=0.8)
            beside = axes.get_yaxis_transform()
            axes.text(1.02, y, own.verdict, transform=beside, color=colour, size=7, va="center")
            records.append((own.name, metric, *own.estimate, theirs, own.verdict))
        axes.set_yticks(range(len(group)), [wrapped(own.claim.says, 3.4, 7, 2) for own in group])
        axes.set(ylim=(len(group) - 0.5, -0.5), xlabel=f"Difference: {results.plan.titles[metric]}")
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    keys = ["claim", "metric", "difference", "low", "high", "published", "verdict"]
    notes = [
        "Lines are this study's intervals, crosses the published differences on COCO, and ticks "
        "the claims' bounds.",
        method(found)[1],
        "The table of the same name says which verdicts are about single trained models only.",
    ]
    return Chart(TITLE, drawing, pd.DataFrame(records, columns=keys), notes)
