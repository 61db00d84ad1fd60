"""The rounds of human evaluation: what each shows, and how many judgments it needs."""

from dataclasses import astuple

from capstudy.analysis.results import Results
from capstudy.human.drafts import peoples_part
from capstudy.human.rounds import Round
from capstudy.human.summary import outline, read_summary
from capstudy.report import judged
from capstudy.report.table import Column, Row, Table
from capstudy.report.target import Target
from capstudy.study.plan import Plan

TITLE = "Sets for human evaluation"
_COLUMNS = {
    "round": "Round",
    "protocol": "Protocol",
    "systems": "Systems",
    "images": "Images",
    "items": "Items",
    "judgments": "Judgments needed",
    "judges": "Fewest judges",
    "status": "Status",
}
_OUTDATED = (
    "The study has changed since. The round stays as it was issued; add another to judge today's "
    "systems."
)
_BY_MODEL = "A model answers this round. These figures are for people who judge it too."


def reads(plan: Plan) -> list[str]:
    paths = plan.paths
    return [
        *map(paths.draft_sheet, plan.rounds),
        *map(paths.draft_key, plan.rounds),
        paths.judgments(),
    ]


def table(results: Results) -> Table:
    plan = results.plan
    drafts = {
        name: outline(peoples_part(Round.load(results.path(plan.paths.draft_key(name)).parent)))
        for name in plan.rounds
    }
    issued = {summary.name: summary for summary in read_summary(results).rounds}
    rows = []
    for name, contents in (drafts | issued).items():
        notes = [_OUTDATED] if name in drafts and drafts[name].key != contents.key else []
        notes += [_BY_MODEL] if name in plan.model_rounds else []
        for protocol, size in contents.sizes.items():
            status = "issued" if name in issued else "draft"
            cells = (name, protocol, ", ".join(contents.systems), *astuple(size), status)
            rows.append(Row(dict(zip(_COLUMNS, cells, strict=True)), notes))
    notes = [
        "Beside a person's caption, no judge sees a photograph twice, unless the round is fitted "
        "to a number of `judges`. That sets the fewest judges. Attention checks are extra.",
        "A draft is issued when it is first served or exported: capstudy judge --study "
        f"{plan.name}.",
    ]
    if plan.manifest.unpictured:
        notes.append(
            f"The images are drawn from the {plan.pictured:,} test images whose photographs are "
            f"at hand, of {plan.manifest.counts['test']:,}."
        )
    return Table(
        TITLE,
        [Column(key, name, wraps=key == "systems") for key, name in _COLUMNS.items()],
        rows,
        notes,
    )


TARGET = Target(
    name="human_sets",
    title=TITLE,
    lack=lambda plan: "" if plan.rounds or plan.issued else judged.awaiting(plan, []),
    section=judged.SECTION,
    reads=reads,
    settings=(),
    table=table,
)
