"""Scores on the test images least and most like training images (Devlin et al., Table 7)."""

from capstudy.analysis import binned_scores
from capstudy.analysis.results import Results, remark_files
from capstudy.analysis.stored import OVERLAP_SCORES
from capstudy.report.rows import main_keys, score_caveats, score_column, system_row
from capstudy.report.score_cells import INTERVALS, SYSTEM
from capstudy.report.table import Blank, Cell, Number, Table
from capstudy.report.target import Target, every_row, unless
from capstudy.study.plan import Plan
from capstudy.study.scoring import tuned_with

TITLE = "Scores by visual overlap with training"
lack = unless(lambda plan: plan.study.backbone, "The study has no backbone to measure it with.")


def state(plan: Plan) -> dict[str, list[str]] | None:
    return {
        system.name: roles for system in plan.rows if (roles := tuned_with(plan, system))
    } or None


def reads(plan: Plan) -> list[str]:
    return [
        plan.paths.overlap_scores(),
        *binned_scores.dependencies(plan),
        *remark_files(plan.rows),
    ]


def table(results: Results) -> Table:
    plan, settings = results.plan, results.study.overlap
    scores = results.table(results.paths.overlap_scores(), OVERLAP_SCORES)
    titles = {
        "whole": "whole set",
        **{end: f"{settings.share:.0%} {end}" for end in ("least", "most")},
    }
    columns = [
        score_column(plan, key, f"_{part}", f", {text}")
        for key in main_keys(plan)
        for part, text in titles.items()
    ]
    rows = []
    for system in plan.rows:
        caveats = score_caveats(results, system)
        cells: dict[str, Cell] = {
            column.key: Blank("Not defined on these images.") for column in columns
        }
        for binned in scores[scores["system"] == system.name].itertuples():
            notes = caveats.get(str(binned.metric), ())
            cells[f"{binned.metric}_{binned.bin}"] = Number(
                binned.score, (binned.low, binned.high), notes=notes
            )
        rows.append(system_row(system, cells, results=results))
    size = scores.loc[scores["bin"] == "least", "images"].max()
    note = (
        f"A test image's overlap is its mean cosine with its {settings.neighbours} nearest "
        f"training images. Each bin has {size:,} images. CIDEr-D keeps the whole "
        "split's weights."
    )
    return Table(TITLE, [SYSTEM, *columns], rows, [note, INTERVALS])


TARGET = Target(
    name="overlap",
    title=TITLE,
    lack=lack,
    systems=every_row,
    reads=reads,
    settings=("overlap",),
    state=state,
    table=table,
)
