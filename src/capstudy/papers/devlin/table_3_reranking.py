"""Re-ranking n-best lists with more scorers (Devlin et al., Table 3)."""

from dataclasses import replace
from itertools import chain

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import TITLES
from capstudy.report.rows import score_cells, score_columns, score_files, score_notes, score_row
from capstudy.report.table import Column, Name, Row, Table
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.base import LanguageModel, StudySystem
from capstudy.systems.reranked.stored import RECALL, WEIGHTS
from capstudy.systems.reranked.system import DmsmRescorer, RerankedSystem

TITLE = "Re-ranking"
_KEYS = ("bleu_4", "meteor", "cider_d")
_ORACLE = (
    "Oracle: each list's best caption, chosen with the references in hand. It is about the most "
    "that re-ranking can reach in the metric that was tuned for, and no bound on the others."
)


def _by_lists(plan: Plan) -> dict[LanguageModel, list[StudySystem]]:
    """Group the rows by the model whose lists they use. The model's row, if any, comes first."""
    groups: dict[LanguageModel, list[StudySystem]] = {}
    for system in (row for row in plan.rows if isinstance(row, RerankedSystem)):
        untuned = [row for row in plan.rows if row.language_model is system.model and row.seeds]
        groups.setdefault(system.model, untuned).append(system)
    return groups


def reads(plan: Plan) -> list[str]:
    paths, files = plan.paths, list(map(plan.paths.recall, plan.systems.of(DmsmRescorer)))
    for model, systems in _by_lists(plan).items():
        files += [*score_files(plan, systems), paths.oracle_scores(model.name)]
        files += [
            paths.mert_weights(system.name)
            for system in systems
            if isinstance(system, RerankedSystem)
        ]
    return files


def table(results: Results) -> Table:
    plan, paths, rows = results.plan, results.paths, []
    tuned = Column("validation", f"Validation {TITLES[plan.study.rerank.tune_for]}")
    columns = [*score_columns(plan, _KEYS), tuned]
    for model, systems in _by_lists(plan).items():
        for system in systems:
            row, reached = score_row(results, system, columns), None
            if isinstance(system, RerankedSystem):
                reached = results.record(paths.mert_weights(system.name), WEIGHTS)["validation"]
            rows.append(replace(row, cells={**row.cells, "validation": reached}, group=model.name))
        further = (
            key for key in plan.measures.further_keys if key not in plan.measures.resource_keys
        )
        cells = score_cells(results, paths.oracle_scores(model.name), [*_KEYS, *further])
        label = Name(f"ceiling of {model.name}", f"Ceiling of {model.title}'s lists (oracle)")
        rows.append(Row({"system": label, **cells}, [_ORACLE], competes=False, group=model.name))
    notes = [
        *score_notes(results),
        "The last column is the score that tuning reached, so it flatters.",
    ]
    recalls = [_recall(results, name) for name in plan.systems.of(DmsmRescorer)]
    return Table(TITLE, columns, rows, [*notes, *recalls])


def _recall(results: Results, model: str) -> str:
    recall = results.record(results.paths.recall(model), RECALL)
    forward, backward = (
        ", ".join(f"{share:.1f}" for share in recall[direction].values())
        for direction in ("image_to_caption", "caption_to_image")
    )
    return (
        f"The DMSM's recall at 1, 5 and 10 among {recall['images']:,} validation images: "
        f"{forward} from image to caption, and {backward} from caption to image."
    )


TARGET = Target(
    name="reranking",
    title=TITLE,
    lack=unless(_by_lists, "No re-ranked system, such as d-me, is in this study."),
    systems=lambda plan: list(chain(*_by_lists(plan).values())),
    reads=reads,
    settings=("evaluation",),
    table=table,
)
