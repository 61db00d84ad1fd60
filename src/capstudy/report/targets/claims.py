"""Whether each claim holds in this study."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from capstudy.analysis.results import Results
from capstudy.claims.dependencies import skip_reason
from capstudy.claims.rounds import could_decide
from capstudy.claims.stored import FEWEST_IMAGES, MOST_IMAGES, MOST_SEEDS, Finding, read_findings
from capstudy.report.figure import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    VERMILION,
    Chart,
    canvas,
    in_a_column,
    wrapped,
)
from capstudy.report.table import Cell, Column, Name, Number, Row, Table
from capstudy.report.target import Target, unless
from capstudy.study.claims import JUDGED, Claim, Images
from capstudy.study.plan import Plan
from capstudy.study.published import published
from capstudy.systems.catalogue import describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Do the findings hold?"
_UNTESTED = "No claim could be tested in this study."
_MARKS = {"holds": (BLUE, "o"), "reversed": (VERMILION, "s"), "undecided": (MUTED, "D")}


def state(plan: Plan) -> list[object]:
    return [claim.published_cells for claim in plan.claims.values()]


def reads(plan: Plan) -> list[str]:
    return [plan.paths.verdicts()]


def _any_testable(plan: Plan) -> bool:
    begun = [
        settings
        for each in plan.folds or [plan]
        for settings, is_begun in each.issued.values()
        if is_begun
    ]
    begun += next(iter(plan.folds), plan).model_rounds.values()
    return any(
        claim.metric not in JUDGED or any(could_decide(claim, settings) for settings in begun)
        for claim in plan.claims.values()
        if not skip_reason(plan, claim)
    )


def tested(results: Results) -> list[Finding]:
    return read_findings(results.path(results.paths.verdicts()))


def side_names(plan: Plan, claim: Claim) -> list[str]:
    are_two = len(set(claim.side_images)) > 1
    return [
        (plan.systems[system].title if system in plan.systems else describe(system).title)
        + (f" at beam {beam}" if beam else "")
        + (f" on {_described(images)}" if are_two else "")
        for system, beam, images in zip(
            claim.systems, claim.side_beams, claim.side_images, strict=True
        )
    ]


def measure_name(plan: Plan, claim: Claim) -> str:
    """Return the metric's title, naming the subset of images if both sides use the same one."""
    images, *others = dict.fromkeys(claim.side_images)
    part = "" if others or images == "all" else f", {_described(images)}"
    return plan.measures.titles[claim.metric] + part


def comparison(plan: Plan, claim: Claim) -> str:
    """Return the claim as an inequality, such as `BLEU-4: k-NN - MRNN > -1`."""
    bounds = (f"{'><'[side < 0]} {bound + claim.number:zg}" for side, bound in claim.bounds)
    difference = " \u2013 ".join(side_names(plan, claim))
    return f"{measure_name(plan, claim)}: {difference} {' and '.join(bounds)}"


def _described(images: Images) -> str:
    if not isinstance(images, str):
        return f"images with {images}"
    return "all images" if images == "all" else f"{images} overlapping images"


def source(claim: Claim) -> str:
    """Cite the paper's table that a claim comes from, with the two cells that it compares."""
    if claim.source is None:
        return ""
    cells = ": {:.1f} \u2013 {:.1f}".format(*claim.published_cells) if claim.published_cells else ""
    return published().tables[claim.source].citation + cells


def published_difference(found: Finding) -> float | None:
    cells = found.is_as_published and found.claim.published_cells
    return round(cells[0] - cells[1], 6) if cells else None


def published_size(found: Finding) -> str | None:
    """Say whether the interval rules out a difference as large as the published one.

    Only a difference on the same side of zero counts.
    """
    theirs = published_difference(found)
    if not (theirs and found.estimate) or (found.images or 0) < FEWEST_IMAGES:
        return None
    falls_short = found.estimate.high < theirs if theirs > 0 else found.estimate.low > theirs
    return "ruled out" if falls_short else "possible"


def shows(found: Finding) -> str:
    """Say what the interval shows besides the verdict, and what would decide an open claim."""
    said = []
    if found.equivalent:
        said.append(f"Equivalent within {found.claim.equivalence_margin:g}.")
    if published_size(found) == "ruled out":
        said.append("The published size is ruled out.")
    if found.verdict == "undecided" and found.level and (found.images or 0) >= FEWEST_IMAGES:
        if found.for_these_models not in (None, "undecided"):
            said.append(f"For these trained models alone: {found.for_these_models}.")
        if found.for_these_judges not in (None, "undecided"):
            said.append(f"For these judges alone: {found.for_these_judges}.")
        if found.seeds_needed:
            said.append(
                f"Seeds are the limit: needs about {found.seeds_needed}, "
                f"with {found.images_needed:,} images."
            )
        elif found.images_needed:
            said.append(f"Needs about {found.images_needed:,} images.")
        elif found.claim.metric in JUDGED:
            said.append(f"Needs more judges, or over {MOST_IMAGES:,} images.")
        else:
            said.append(f"Needs over {MOST_SEEDS} seeds or {MOST_IMAGES:,} images.")
    return " ".join(said)


def confidence(found: Sequence[Finding]) -> str:
    families = Counter(
        (finding.claim.family, finding.level) for finding in found if finding.estimate
    )
    levels = "; ".join(
        f"{family}, {count} tested, each at {level:.2f}%"
        for (family, level), count in families.items()
    )
    return (
        "The intervals allow for the choice of test images, and of seeds, folds and judges where "
        "there are several. "
        f"Those of one family hold together with 95% confidence ({levels or 'none was tested'})."
    )


def legend(found: Iterable[Finding]) -> str:
    are_published = any(published_difference(finding) is not None for finding in found)
    return (
        "Lines are the intervals, with an arrow where one goes further. Ticks are the claims' "
        f"bounds{', and crosses the published differences on COCO' * are_published}."
    )


def method(plan: Plan, found: Sequence[Finding]) -> list[str]:
    seeded = "A neural system's score is the mean of its single models', not its ensemble's."
    on_coco = "The published differences are on COCO, with the papers' own features."
    return [
        "A finding holds if the whole interval is on the claimed side of its bound, and is "
        "reversed if it is wholly on the other. Undecided is not evidence against it. What it "
        "needs would decide the observed difference four times in five.",
        confidence(found),
        *([seeded] if any(system.seeds for system in plan.rows) else []),
        *([on_coco] if any(finding.claim.source for finding in found) else []),
    ]


def table(results: Results) -> Table:
    found, rows = tested(results), []
    for finding in found:
        cells: dict[str, Cell] = {
            "claim": Name(finding.name, finding.claim.says),
            "comparison": comparison(results.plan, finding.claim),
            "published": published_difference(finding),
            "difference": finding.estimate
            and Number(finding.estimate.difference, finding.estimate[1:]),
            "verdict": Name(finding.verdict, finding.verdict_in_words),
            "judged_by": finding.judged_by,
            "metric": finding.claim.metric,
            "margin": finding.claim.margin,
            "images": finding.images,
            "source": source(finding.claim),
            "shows": shows(finding),
            "family": finding.claim.family,
            "level": finding.level,
            "verdict_for_these_models": finding.for_these_models,
            "equivalence": finding.claim.equivalence_margin,
            "equivalent": {True: "equivalent", False: "not shown", None: None}[finding.equivalent],
            "published_size": published_size(finding),
            "images_needed": finding.images_needed,
            "seeds_needed": finding.seeds_needed,
        }
        group = f"{finding.claim.family}: {finding.claim.source}"
        rows.append(Row(cells, [finding.remark] if finding.remark else [], group=group))
    titles = {"claim": "Finding", "comparison": "Claim"}
    titles |= {"published": "Published"} if any(each.claim.source for each in found) else {}
    titles |= {"difference": "Here", "verdict": "Verdict", "shows": "Also", "family": "Family"}
    sentences = ("claim", "comparison", "shows")
    columns = [Column(key, titles.get(key), wraps=key in sentences) for key in rows[0].cells]
    return Table(TITLE, columns, rows, method(results.plan, found))


class Line(NamedTuple):
    finding: Finding
    height: float
    # The text that is printed before the verdict.
    label: str = ""


def draw_panel(axes: "Axes", lines: Sequence[Line], says: Sequence[str], metric: str) -> None:
    """Draw tested findings on one metric, with their bounds and published differences.

    `says` labels the heights 0, 1, 2...
    """
    found = [line.finding for line in lines]
    estimates = [finding.estimate for finding in found if finding.estimate]
    marked = [
        0,
        *(estimate.difference for estimate in estimates),
        *(bound for finding in found for _, bound in finding.claim.bounds),
    ]
    marked += filter(None, (published_difference(finding) for finding in found))
    # An interval from two seeds can be so wide that it would flatten the others.
    room = max(
        max(marked) - min(marked), 2 * min(estimate.high - estimate.low for estimate in estimates)
    )
    left, right = min(marked) - room, max(marked) + room
    axes.axvline(0, color=FAINT, linewidth=1)
    for (finding, y, label), (difference, low, high) in zip(lines, estimates, strict=True):
        colour, marker = _MARKS[finding.verdict]
        axes.plot([max(low, left), min(high, right)], [y, y], color=colour)
        for end, arrow in [(left, "<")] * (low < left) + [(right, ">")] * (high > right):
            axes.plot(end, y, arrow, color=colour)
        axes.plot(difference, y, marker, color=colour)
        for _, bound in finding.claim.bounds:
            axes.plot(bound, y, "|", color=INK, markersize=9, markeredgewidth=0.7)
        if (theirs := published_difference(finding)) is not None:
            axes.plot(theirs, y, "x", color=INK, markeredgewidth=0.8)
        words = (
            label
            + finding.verdict_in_words
            + (",\nequivalent" if in_a_column() else ", equivalent") * bool(finding.equivalent)
        )
        beside = axes.get_yaxis_transform()
        axes.text(1.02, y, words, transform=beside, color=colour, size=7, va="center")
    labels = [
        wrapped(text, 1.6, 6, 3) if in_a_column() else wrapped(text, 3.4, 7, 2) for text in says
    ]
    axes.set_yticks(range(len(says)), labels, size=6 if in_a_column() else 7)
    axes.set(
        ylim=(len(says) - 0.5, -0.5), xlabel=metric if in_a_column() else f"Difference: {metric}"
    )
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)


def figure(results: Results) -> Chart:
    if not (found := [finding for finding in tested(results) if finding.estimate]):
        return Chart.empty(TITLE, _UNTESTED)
    metrics = list(dict.fromkeys(finding.claim.metric for finding in found))
    groups = [
        [finding for finding in found if finding.claim.metric == metric] for metric in metrics
    ]
    drawing, records = (
        canvas((0.29 if in_a_column() else 0.24) * len(found) + 0.45 * len(groups) + 0.2),
        [],
    )
    panels = drawing.subplots(len(groups), squeeze=False, height_ratios=list(map(len, groups)))
    for axes, metric, group in zip(panels.flat, metrics, groups, strict=True):
        lines = [Line(finding, y) for y, finding in enumerate(group)]
        draw_panel(
            axes,
            lines,
            [finding.claim.says for finding in group],
            results.plan.measures.titles[metric],
        )
        for finding in group:
            numbers = *(finding.estimate or ()), published_difference(finding)
            about = finding.verdict, finding.claim.family, finding.judged_by
            records.append((finding.name, metric, *numbers, *about))
    keys = ["claim", "metric", "difference", "low", "high", "published", "verdict", "family"]
    keys += ["judged_by"]
    notes = [
        legend(found),
        confidence(found),
        "The table of the same name says which verdicts are about single trained models only.",
    ]
    return Chart(TITLE, drawing, pd.DataFrame(records, columns=keys), notes)


TARGET = Target(
    name="claims",
    title=TITLE,
    lack=unless(lambda plan: plan.claims, "The study states no claims."),
    figure_lack=unless(_any_testable, _UNTESTED),
    reads=reads,
    settings=(),
    state=state,
    table=table,
    figure=figure,
    fits_a_column=True,
    pools_folds=True,
)
