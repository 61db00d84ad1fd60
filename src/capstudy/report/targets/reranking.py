"""Re-ranking n-best lists with more scorers (Devlin et al., Table 3)."""

from dataclasses import replace

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import TITLES
from capstudy.report.rows import score_cells, score_columns, score_files, score_notes, score_row
from capstudy.report.systems import title
from capstudy.report.table import Column, Name, Row, Table
from capstudy.study.plan import Plan
from capstudy.systems.reranked.stored import RECALL, WEIGHTS

TITLE = "Re-ranking"
SETTINGS = ("evaluation",)
_KEYS = ("bleu_4", "meteor", "cider_d")
_ORACLE = (
    "Oracle: each list's best caption, chosen with the references in hand. It is about the most "
    "that re-ranking can reach in the metric that was tuned for, and no bound on the others."
)


def _by_lists(plan: Plan) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in (name for name in plan.systems if name in plan.study.reranked):
        groups.setdefault(plan.study.reranked[name].lists, []).append(name)
    return groups


def _untuned(plan: Plan, lists: str) -> list[str]:
    """The MRNN stands above its control."""
    return [lists] if lists in plan.systems and lists not in plan.study.reranked else []


def reads(plan: Plan) -> list[str]:
    files = ["models/dmsm/recall.json"] if plan.study.uses_dmsm else []
    for lists, systems in _by_lists(plan).items():
        files += score_files(plan, [*_untuned(plan, lists), *systems])
        files += [
            f"scores/ceiling/{lists}.test.parquet",
            *(f"rerank/{name}.json" for name in systems),
        ]
    return files


def table(results: Results) -> Table:
    plan, rows = results.plan, []
    if not (groups := _by_lists(plan)):
        return Table.empty(TITLE, "No re-ranked system, such as d-me, is in this study.")
    tuned = Column("validation", f"Validation {TITLES[plan.study.rerank.tune_for]}")
    columns = [*score_columns(plan, _KEYS), tuned]
    for lists, systems in groups.items():
        for name in [*_untuned(plan, lists), *systems]:
            row = score_row(results, name, columns)
            reached = (
                results.record(f"rerank/{name}.json", WEIGHTS)["validation"]
                if name in systems
                else None
            )
            rows.append(replace(row, cells={**row.cells, "validation": reached}, group=lists))
        cells = score_cells(results.statistics(lists, below="scores/ceiling"), _KEYS)
        label = Name(f"ceiling of {lists}", f"Ceiling of {title(plan, lists)}'s lists (oracle)")
        rows.append(Row({"system": label, **cells}, [_ORACLE], competes=False, group=lists))
    notes = [
        *score_notes(results),
        "The last column is the score that tuning reached, so it flatters.",
    ]
    return Table(TITLE, columns, rows, [*notes, *_recall(results)])


def _recall(results: Results) -> list[str]:
    if not results.study.uses_dmsm:
        return []
    recall = results.record("models/dmsm/recall.json", RECALL)
    forward, backward = (
        ", ".join(f"{share:.1f}" for share in recall[direction].values())
        for direction in ("image_to_caption", "caption_to_image")
    )
    return [
        f"The DMSM's recall at 1, 5 and 10 among {recall['images']:,} validation images: "
        f"{forward} from image to caption, and {backward} from caption to image."
    ]
