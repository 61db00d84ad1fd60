"""The LSTM-A family and the systems that it is compared with (Yao et al., Table 1)."""

from capstudy.analysis.results import Results
from capstudy.report.rows import score_files, score_table
from capstudy.report.table import Table
from capstudy.study.plan import Plan

TITLE = "Captioning with attributes"
SETTINGS = ("evaluation",)


def reads(plan: Plan) -> list[str]:
    return score_files(plan, plan.of_paper("yao"))


def table(results: Results) -> Table:
    if not (systems := results.plan.of_paper("yao")):
        return Table.empty(TITLE, "None of the systems of Yao et al. is in this study.")
    return score_table(results, TITLE, systems)
