"""The LSTM-A family and the systems that it is compared with (Yao et al., Table 1)."""

from capstudy.analysis.results import Results
from capstudy.report.rows import rows_of_paper, score_files, score_table
from capstudy.report.table import Table
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

TITLE = "Captioning with attributes"


def _systems(plan: Plan) -> list[StudySystem]:
    return rows_of_paper(plan, "yao")


def reads(plan: Plan) -> list[str]:
    return score_files(plan, _systems(plan))


def table(results: Results) -> Table:
    return score_table(results, TITLE, _systems(results.plan))


TARGET = Target(
    name="attribute_models",
    title=TITLE,
    lack=unless(_systems, "None of the systems of Yao et al. is in this study."),
    reads=reads,
    settings=("evaluation",),
    table=table,
)
