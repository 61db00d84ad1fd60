"""The LSTM-A family and the systems that it is compared with (Yao et al., Table 1)."""

from capstudy.analysis.results import Results
from capstudy.report.rows import rows_of_paper, score_files, score_table
from capstudy.report.table import Table
from capstudy.report.target import Target
from capstudy.study.plan import Plan

TITLE = "Captioning with attributes"


def reads(plan: Plan) -> list[str]:
    return score_files(plan, rows_of_paper(plan, "yao"))


def table(results: Results) -> Table:
    if not (systems := rows_of_paper(results.plan, "yao")):
        return Table.empty(TITLE, "None of the systems of Yao et al. is in this study.")
    return score_table(results, TITLE, systems)


TARGET = Target(name="attribute_models", reads=reads, settings=("evaluation",), table=table)
