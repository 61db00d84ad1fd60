"""The Bradley-Terry ranking of the systems in each pairwise round."""

from itertools import combinations

from capstudy.analysis.results import Results
from capstudy.claims.stored import FEWEST_IMAGES
from capstudy.human.summary import RoundSummary, read_summary
from capstudy.report import judged
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Number, Row, Table
from capstudy.report.target import Target
from capstudy.report.targets.ranking import runs
from capstudy.study.plan import Plan

TITLE = "People's ranking"
COLUMNS = (
    SYSTEM,
    Column("round", "Round"),
    Column("rank", "Rank"),
    Column("strength", "Strength", digits=2),
    Column("beats_ranks", "Shown to beat ranks"),
    Column("beats", None),
)
METHOD = (
    "Strengths are those of a Bradley-Terry model of the single votes, with an equal as half a "
    "vote for each side. A round's strengths average 0. A lead of 0.4 wins 60% of the votes, "
    "and a lead of 1.1 wins 75%. The tests of a round's pairs hold together with 95% "
    "confidence, by Bonferroni's correction."
)
_ERROR = 0.05


def _lack(plan: Plan) -> str:
    begun = (each.settings for each in plan.issued.values() if each.is_begun)
    if any("pairwise" in each.protocols and len(each.screens("pairwise")) > 1 for each in begun):
        return ""
    return judged.lack(plan, ["pairwise"]) or "No round compares more than one pair."


def reads(plan: Plan) -> list[str]:
    return [plan.paths.judgments()]


def ranked_rows(plan: Plan, summary: RoundSummary) -> list[Row]:
    from capstudy.human.bradley_terry import BradleyTerry

    tally, rows = summary.tallies["pairwise"], []
    model = BradleyTerry(tally, summary.matches)
    order = [model.authors[at] for at in (-model.strengths).argsort(kind="stable")]
    pairs = list(combinations(order, 2))
    images = len({image for votes in tally.votes.values() for image in votes})
    differing = [
        pair
        for pair in (pairs if images >= FEWEST_IMAGES else ())
        if model.estimate(model.contrast(*pair), _ERROR / len(pairs))[1][0] > 0
    ]
    for rank, author in enumerate(order, 1):
        beaten = [behind for ahead, behind in differing if ahead == author]
        cells: dict[str, Cell] = {
            "rank": rank,
            "strength": Number(*model.estimate(model.contrast(author), _ERROR)),
            "beats_ranks": runs([order.index(other) + 1 for other in beaten]) or "none",
            "beats": " ".join(beaten),
        }
        rows.append(judged.row(plan, summary, author, cells))
    return rows


def table(results: Results) -> Table:
    rounds = [
        summary
        for summary in read_summary(results).judged_rounds(["pairwise"])
        if len(summary.matches) > 1 and summary.tallies["pairwise"].judgments
    ]
    if not rounds:
        return Table.empty(TITLE, judged.awaiting(results.plan, ["pairwise"]))
    rows = [row for summary in rounds for row in ranked_rows(results.plan, summary)]
    notes = [note for note in judged.notes(rounds) if note != judged.AGREEMENT]
    return Table(TITLE, COLUMNS, rows, [METHOD, *notes])


TARGET = Target(
    name="human_ranking",
    title=TITLE,
    reads=reads,
    settings=(),
    lack=_lack,
    table=table,
    section=judged.SECTION,
)
