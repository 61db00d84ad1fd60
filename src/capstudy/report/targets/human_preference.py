"""Systems' captions against people's, as judged by people (Devlin et al., Table 4)."""

from capstudy.analysis.results import Results
from capstudy.human.summary import judged_systems, read_summary
from capstudy.report import judged
from capstudy.report.rows import SYSTEM, score_cells
from capstudy.report.table import Cell, Column, Table
from capstudy.study.plan import Plan

TITLE = "Human preference"
SETTINGS = ("human",)


def reads(plan: Plan) -> list[str]:
    shown = plan.rows_named(*sorted(judged_systems(plan.name)))
    return [plan.paths.judgments(), *(plan.paths.scores(own.name, "test") for own in shown)]


def table(results: Results) -> Table:
    if not (rounds := read_summary(results).judged_rounds(["pairwise"])):
        return Table.empty(TITLE, judged.awaiting(results.plan, ["pairwise"]))
    rows = []
    for own in rounds:
        for system in own.systems:
            votes = own.tallies["pairwise"].votes.get(system, {})
            cells: dict[str, Cell] = {
                "better": judged.percentage(votes, "better"),
                "better_or_equal": judged.percentage(votes, "better", "equal"),
                "images": len(votes),
                "judgments": sum(map(len, votes.values())),
                "agreement": judged.agreement(votes),
            }
            if system in own.current:
                cells |= score_cells(results, results.paths.scores(system, "test"), ["bleu_4"])
            rows.append(judged.row(results.plan, own, system, cells))
    columns = [
        SYSTEM,
        Column("round", "Round"),
        Column("better", "Better, %", best="highest"),
        Column("better_or_equal", "Better or equal, %", best="highest"),
        Column("bleu_4", "BLEU-4", best="highest"),
        Column("images", "Images"),
        Column("judgments", "Judgments"),
        Column("agreement", "Agreement", digits=2),
    ]
    method = (
        "The share of images on which the system's caption was judged better than a person's, or "
        "at least equal. An image's verdict is its commonest answer; answers that tie share it. "
        "BLEU-4 is of the whole test split."
    )
    return Table(TITLE, columns, rows, [method, *judged.notes(rounds)])
