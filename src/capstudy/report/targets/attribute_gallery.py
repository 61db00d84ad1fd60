"""Attributes, captions and references of the same images (Yao et al., Figure 4)."""

from capstudy.analysis.results import ATTRIBUTES, Results
from capstudy.report.examples import example_chart, example_files
from capstudy.report.figure import Chart
from capstudy.study.plan import Plan

TITLE = "Attributes and captions"
SETTINGS = ("seed",)


def _systems(plan: Plan) -> list[str]:
    shown = ("lstm", "lstm-a3", *plan.outside) if "lstm-a3" in plan.systems else ()
    return [name for name in shown if name in plan.systems]


def reads(plan: Plan) -> list[str]:
    return [*ATTRIBUTES, *example_files(_systems(plan))] if _systems(plan) else []


def figure(results: Results) -> Chart:
    if not (systems := _systems(results.plan)):
        return Chart.empty(TITLE, "The system lstm-a3 is not in this study.")
    return example_chart(
        results, TITLE, systems, results.examples(6, TITLE), references=3, attributes=8
    )
