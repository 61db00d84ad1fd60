"""A system's row of scores, as every table of scores shows it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import KEYS, METRIC_OF, SPICE_CATEGORIES, TITLES
from capstudy.report.systems import remarks, title
from capstudy.report.table import Blank, Cell, Column, Detail, Name, Number, Row, Table
from capstudy.study.plan import Plan
from capstudy.systems.stored import DECODE_SCORES, PERPLEXITY

if TYPE_CHECKING:
    from capstudy.metrics.statistics import Statistics

SYSTEM = Column("system", "System")
ALL_KEYS = tuple(METRIC_OF)
INTERVALS = "In brackets: 95% intervals, from resampling the images."
_Z = 1.959964


def system_row(
    plan: Plan, system: str, cells: Mapping[str, Cell], details: Sequence[Detail] = ()
) -> Row:
    return Row(
        {"system": Name(system, title(plan, system)), **cells},
        remarks(plan, system),
        competes=not plan.study.is_oracle(system),
        details=details,
        group=plan.study.paper(system) or "outside",
    )


def share(hits: int, count: int) -> Number:
    """A percentage, with Wilson's 95% interval."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return Number(100 * hits / count, (100 * max(0, centre - reach), 100 * min(1, centre + reach)))


def main_keys(plan: Plan) -> list[str]:
    """For tables with room for two scores: BLEU-4 and CIDEr-D, unless the study leaves both out."""
    computed = [KEYS[metric][-1] for metric in plan.study.evaluation.metrics]
    return [key for key in ("bleu_4", "cider_d") if key in computed] or computed[:1]


def score_cells(statistics: "Statistics", keys: Iterable[str]) -> dict[str, Cell]:
    """A metric that was not computed is blank, with the reason."""
    scores, intervals = statistics.scores(), statistics.intervals()

    def reason(key: str) -> str:
        metric = METRIC_OF.get(key, "spice")
        if metric in statistics.arrays:
            return "No reference has a tuple of this kind."
        remedy = (
            "set evaluation.spice: true" if metric == "spice" else "add it to evaluation.metrics"
        )
        return f"Not computed: {statistics.missing.get(metric, remedy)}."

    return {
        key: Number(scores[key], intervals[key]) if key in scores else Blank(reason(key))
        for key in keys
        if key != "perplexity"
    }


def score_columns(plan: Plan, keys: Sequence[str]) -> list[Column]:
    """SPICE's categories are for the CSV alone. Its own column is too, while it is all blank."""
    spice = plan.study.evaluation.spice
    columns = [
        Column(key, "Perplexity", best="lowest")
        if key == "perplexity"
        else Column(key, TITLES[key] if key != "spice" or spice else None, best="highest")
        for key in keys
    ]
    categories = SPICE_CATEGORIES if spice and "spice" in keys else ()
    return [SYSTEM, *columns, *(Column(f"spice_{name}", None) for name in categories)]


def score_files(plan: Plan, systems: Iterable[str]) -> list[str]:
    """What `score_row` reads."""
    files: list[str | None] = []
    for system in systems:
        files += [
            f"scores/{system}.test.parquet",
            plan.study.perplexity_file(system),
            f"decodes/{system}/scores.parquet" if _has_members(plan, system) else None,
            f"scores/all-references/{system}.test.parquet"
            if plan.study.evaluation.references
            else None,
        ]
    return list(filter(None, files))


def score_row(results: Results, system: str, columns: Sequence[Column]) -> Row:
    plan, study, details = results.plan, results.study, []
    keys = [column.key for column in columns if column.key in TITLES]
    cells = score_cells(results.statistics(system), keys)
    if file := study.perplexity_file(system):
        cells["perplexity"] = results.record(file, PERPLEXITY)["test"]
    else:
        cells["perplexity"] = Blank("Not a language model of its own.")
    if study.evaluation.references:
        statistics = results.statistics(system, below="scores/all-references")
        details.append(Detail("all_references", "all references", score_cells(statistics, keys)))
    if _has_members(plan, system):
        details.append(_single_models(results, system))
    if system in study.neural:
        cells["models"] = study.neural[system].settings.seeds
    return system_row(plan, system, cells, details)


def score_table(results: Results, name: str, systems: Sequence[str], keys: Sequence[str]) -> Table:
    columns = [*score_columns(results.plan, keys), Column("models", None)]
    rows = [score_row(results, system, columns) for system in systems]
    return Table(name, columns, rows, score_notes(results))


def score_notes(results: Results) -> list[str]:
    kept, evaluation = results.study.evaluation.references, results.study.evaluation
    references = f"{kept} seeded references each" if kept else "all their references"
    scorer = ", by the COCO toolkit's own scorers" if evaluation.scorer == "official" else ""
    return [f"Test split, against {references}{scorer}. Scores are times 100.", INTERVALS]


def _has_members(plan: Plan, system: str) -> bool:
    """A re-ranked ensemble's members are never re-ranked alone, so it has no single models."""
    own = plan.study.neural.get(system)
    return own is not None and len(own.seeds) > 1 and system not in plan.study.reranked


def _single_models(results: Results, system: str) -> Detail:
    scores = results.table(f"decodes/{system}/scores.parquet", DECODE_SCORES)
    beam = results.study.neural[system].settings.search.beam
    own = scores[
        (scores["split"] == "test") & (scores["beam"] == beam) & (scores["member"] != "ensemble")
    ]
    keys = [key for key in (*ALL_KEYS, "perplexity") if key in own]
    cells = {key: Number(own[key].mean(), spread=own[key].std()) for key in keys}
    return Detail("single", f"its {len(own)} models, mean \u00b1 s.d.", cells)
