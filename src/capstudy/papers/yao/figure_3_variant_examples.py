"""The five LSTM-A architectures on the same images (Yao et al., Figure 3)."""

from capstudy.analysis.results import Results
from capstudy.report.examples import example_chart, example_files, lack_of_photographs
from capstudy.report.figure import Chart
from capstudy.report.rows import built_in_rows
from capstudy.report.target import Target
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

TITLE = "Captions of the LSTM-A architectures"


def _systems(plan: Plan) -> list[StudySystem]:
    return built_in_rows(plan, *(f"lstm-a{number}" for number in range(1, 6)))


def _lack(plan: Plan) -> str:
    absent = "None of lstm-a1 to lstm-a5 is in this study."
    return lack_of_photographs(plan) if _systems(plan) else absent


def reads(plan: Plan) -> list[str]:
    return example_files(plan, _systems(plan))


def figure(results: Results) -> Chart:
    systems = _systems(results.plan)
    return example_chart(results, TITLE, systems, results.examples(4, TITLE), references=1)


TARGET = Target(
    name="variant_examples", title=TITLE, lack=_lack, reads=reads, settings=("seed",), figure=figure
)
