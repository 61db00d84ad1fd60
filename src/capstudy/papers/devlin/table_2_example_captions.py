"""Each system's caption for a few images (Devlin et al., Table 2)."""

from capstudy.analysis.results import Results
from capstudy.report.cards import sample_note
from capstudy.report.examples import example_chart, example_files, lack_of_photographs
from capstudy.report.figure import Chart
from capstudy.report.rows import rows_of_paper
from capstudy.report.table import Column, Name, Row, Table
from capstudy.report.target import Target
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

TITLE = "Example captions"
_IMAGES = 4


def _systems(plan: Plan) -> list[StudySystem]:
    return rows_of_paper(plan, "devlin") or plan.rows


def reads(plan: Plan) -> list[str]:
    return example_files(plan, _systems(plan))


def table(results: Results) -> Table:
    captions = {system: results.captions(system) for system in _systems(results.plan)}
    rows = [
        Row(
            {
                "image_id": results.test_ids[row],
                "system": Name(system.name, system.title),
                "caption": texts[row],
            },
            group=str(row),
        )
        for row in results.examples(_IMAGES, TITLE)
        for system, texts in captions.items()
    ]
    columns = [
        Column("image_id", "Image"),
        Column("system", "System"),
        Column("caption", "Caption", wraps=True),
    ]
    return Table(TITLE, columns, rows, [sample_note(results)])


def figure(results: Results) -> Chart:
    return example_chart(
        results, TITLE, _systems(results.plan), results.examples(_IMAGES, TITLE), references=1
    )


TARGET = Target(
    name="example_captions",
    title=TITLE,
    systems=_systems,
    figure_lack=lack_of_photographs,
    reads=reads,
    settings=("seed",),
    table=table,
    figure=figure,
)
