"""Whether the MRNN's n-best lists are less diverse than D-ME's (Devlin et al., footnote 8)."""

from capstudy.analysis.list_diversity import LIST_DIVERSITY
from capstudy.analysis.results import Results
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Name, Number, Row, Table
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.base import LanguageModel

TITLE = "Diversity of the n-best lists"
_COUNTS = {"candidates": "Candidates", "words": "Distinct words", "four_grams": "Distinct 4-grams"}


def compared_models(plan: Plan) -> list[LanguageModel]:
    models = plan.systems.of(LanguageModel)
    names = [name for name in ("d-me", "mrnn") if name in models and not plan.study.hides(name)]
    return [models[name] for name in names] if names[1:] else []


def table(results: Results) -> Table:
    from scipy.special import stdtrit

    lists, rows = results.table(results.paths.list_diversity(), LIST_DIVERSITY), []
    images, search = lists["image_id"].nunique(), results.study.d_me.n_best
    for model in compared_models(results.plan):
        counts = lists[lists["model"] == model.name]
        cells: dict[str, Cell] = {"system": Name(model.name, model.title)}
        for key in _COUNTS:
            mean, reach = counts[key].mean(), stdtrit(images - 1, 0.975) * counts[key].sem()
            cells[key] = Number(mean, (mean - reach, mean + reach))
        rows.append(Row(cells))
    note = (
        f"The means over {images} validation images, with 95% intervals. Both models keep their "
        f"{search.size} likeliest captions from a beam of {search.beam}."
    )
    return Table(TITLE, [SYSTEM, *map(Column, _COUNTS, _COUNTS.values())], rows, [note])


TARGET = Target(
    name="list_diversity",
    title=TITLE,
    reads=lambda plan: [plan.paths.list_diversity()],
    settings=(),
    lack=unless(
        compared_models, "This needs both d-me and mrnn, and the study lacks at least one."
    ),
    table=table,
    is_costly=True,
)
