"""Attributes, captions and references of the same images (Yao et al., Figure 4)."""

from capstudy.analysis.results import Results, attribute_files
from capstudy.report.examples import example_chart, example_files, lack_of_photographs
from capstudy.report.figure import Chart
from capstudy.report.rows import built_in_rows
from capstudy.report.target import Target
from capstudy.study.papers import paper_of
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

TITLE = "Attributes and captions"


def _systems(plan: Plan) -> list[StudySystem]:
    others = [system for system in plan.rows if not paper_of(system)]
    return (
        [*built_in_rows(plan, "lstm", "lstm-a3"), *others] if built_in_rows(plan, "lstm-a3") else []
    )


def _lack(plan: Plan) -> str:
    absent = "The system lstm-a3 is not in this study."
    return lack_of_photographs(plan) if _systems(plan) else absent


def reads(plan: Plan) -> list[str]:
    return [*attribute_files(plan), *example_files(plan, _systems(plan))]


def figure(results: Results) -> Chart:
    systems = _systems(results.plan)
    return example_chart(
        results, TITLE, systems, results.examples(6, TITLE), references=3, attributes=8
    )


TARGET = Target(
    name="attribute_gallery",
    title=TITLE,
    lack=_lack,
    systems=_systems,
    reads=reads,
    settings=("seed",),
    figure=figure,
)
