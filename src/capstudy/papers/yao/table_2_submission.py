"""The entry for COCO's test server, and the figures that it returned (Yao et al., Table 2)."""

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import STANDARD_KEYS, TITLES
from capstudy.report.rows import system_row
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Column, Table
from capstudy.report.target import Target, unless
from capstudy.study.coco_server import SERVER_SCORES
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

TITLE = "COCO's test server"


def _systems(plan: Plan) -> list[StudySystem]:
    return [plan.systems[plan.study.submission.system]] if plan.study.submission else []


def reads(plan: Plan) -> list[str]:
    return [plan.paths.submission(), plan.paths.server_scores()]


def table(results: Results) -> Table:
    plan, settings = results.plan, results.study.submission
    assert settings
    entry = f"The entry is {plan.paths.submission()}."
    if settings.stand_in:
        entry += " It is of stand-in photographs, and the server would refuse it."
    if not (returned := results.record(plan.paths.server_scores(), SERVER_SCORES)):
        how = (
            f"Save the server's figures as submissions/{plan.name}/scores.csv, with the columns "
            "references (c5 or c40), Bleu_1 to Bleu_4, METEOR, ROUGE_L and CIDEr."
        )
        return Table.empty(TITLE, f"{entry} This table awaits the server's figures. {how}")
    figures = returned["figures"]
    rows = [
        system_row(plan.systems[settings.system], {"references": name, **scores})
        for name, scores in figures.items()
    ]
    keys = [key for key in STANDARD_KEYS if any(key in scores for scores in figures.values())]
    columns = [
        SYSTEM,
        Column("references", "References"),
        *(Column(key, TITLES[key]) for key in keys),
    ]
    note = (
        f"The figures are those of {returned['file']}, times 100. They were not computed here: "
        "if the entry has changed since it was sent, they are not its figures."
    )
    return Table(TITLE, columns, rows, [entry, note])


TARGET = Target(
    name="submission",
    title=TITLE,
    lack=unless(_systems, "The study has no submission block."),
    section="Scores",
    systems=_systems,
    suits_any_study=True,
    reads=reads,
    settings=("submission",),
    table=table,
)
