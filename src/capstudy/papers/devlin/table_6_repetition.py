"""Unique captions, and captions seen in training (Devlin et al., Table 6)."""

from collections.abc import Sequence
from dataclasses import replace

from capstudy.analysis.repetition import one_human_each, seen_in, unique_share
from capstudy.analysis.results import Results, caption_files, remark_files
from capstudy.report.rows import share, system_row
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Name, Row, Table
from capstudy.report.target import Target, every_row, unless
from capstudy.study.plan import Plan
from capstudy.systems.base import OWN_TRAINING_ONLY

TITLE = "Repeated captions"


def reads(plan: Plan) -> list[str]:
    return [
        plan.paths.human_captions("train"),
        *caption_files(plan, plan.rows),
        *remark_files(plan.rows),
    ]


def table(results: Results) -> Table:
    training = set(results.human_captions("train").tokens)

    def cells(tokens: list[str], notes: Sequence[str] = ()) -> dict[str, Cell]:
        seen = share(int(seen_in(training, tokens).sum()), len(tokens))
        return {"unique": unique_share(tokens), "seen_in_training": replace(seen, notes=notes)}

    human = cells(one_human_each(results.human_captions("test"), results.study.seed))
    rows = [
        Row({"system": Name("human", "Human"), **human}, ["One seeded reference of each image."])
    ]
    for system in results.plan.rows:
        tokens = results.study.language.tokenize_all(results.captions(system))
        shares = cells(tokens, [OWN_TRAINING_ONLY] if system.has_unknown_training else [])
        rows.append(system_row(system, shares, results=results))
    columns = [
        SYSTEM,
        Column("unique", "Unique captions, %"),
        Column("seen_in_training", "Seen in training, %"),
    ]
    notes = [
        f"The {len(results.test_ids):,} test images. Captions are compared as tokens. In brackets: "
        "95% Wilson intervals.",
        "The share of unique captions falls as a test set grows, so it has no interval and cannot "
        "be compared between sets of different sizes.",
    ]
    return Table(TITLE, columns, rows, notes)


TARGET = Target(
    name="repetition",
    title=TITLE,
    lack=unless(lambda plan: plan.manifest.counts["train"], "The study has no training captions."),
    systems=every_row,
    reads=reads,
    settings=("seed",),
    table=table,
)
