"""Captions that are as good as people's, and that pass for people's (Yao et al., Table 3)."""

from capstudy.analysis.results import Results
from capstudy.human.summary import read_summary
from capstudy.report import judged
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Table
from capstudy.report.target import Target
from capstudy.study.human import HUMAN, ProtocolName
from capstudy.study.plan import Plan

TITLE = "User study"
_PROTOCOLS: tuple[ProtocolName, ...] = ("m1", "m2")


def reads(plan: Plan) -> list[str]:
    return [plan.paths.judgments()]


def table(results: Results) -> Table:
    if not (rounds := read_summary(results).judged_rounds(_PROTOCOLS)):
        return Table.empty(TITLE, judged.awaiting(results.plan, _PROTOCOLS))
    rows = []
    for summary in rounds:
        for author in [HUMAN, *summary.systems]:
            cells: dict[str, Cell] = {}
            for protocol in (name for name in summary.tallies if (name, author) != ("m1", HUMAN)):
                votes = summary.tallies[protocol].votes.get(author, {})
                cells[protocol] = judged.percentage(summary.tallies[protocol], author, protocol)
                cells[f"{protocol}_images"] = len(votes)
                cells[f"{protocol}_judgments"] = sum(map(len, votes.values()))
                cells[f"{protocol}_agreement"] = judged.agreement(votes)
            rows += [judged.row(results.plan, summary, author, cells)] if cells else []
    columns = [SYSTEM, Column("round", "Round")]
    for protocol in _PROTOCOLS:
        columns += [
            Column(protocol, f"{protocol.upper()}, %", best="highest"),
            Column(f"{protocol}_images", "Images"),
            Column(f"{protocol}_judgments", None),
            Column(f"{protocol}_agreement", "Agreement", digits=2),
        ]
    method = (
        "M1: the share of images on which most judges rated the caption as good as the people's, "
        "or better. M2: the share on which most took it for a person's. A tie counts half."
    )
    return Table(TITLE, columns, rows, [method, *judged.notes(rounds)], best_in_groups=True)


TARGET = Target(
    name="user_study",
    title=TITLE,
    lack=lambda plan: judged.lack(plan, _PROTOCOLS),
    section=judged.SECTION,
    systems=lambda plan: judged.systems(plan, _PROTOCOLS),
    suits_any_study=True,
    reads=reads,
    settings=("human",),
    table=table,
)
