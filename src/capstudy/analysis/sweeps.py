"""The scores of sweeps' points, and choosing the best point on validation."""

from typing import Any

import pandas as pd

from capstudy.analysis.results import Results
from capstudy.study.plan import Plan
from capstudy.systems.base import Component
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.stored import DECODE_SCORES
from capstudy.systems.sweeps.system import SweptSystem


def _scored(plan: Plan, point: str) -> Component:
    """A point in the study's own folder is a network, even where MERT picks from its lists."""
    source, system = plan.source(point)
    return plan.systems.of(NeuralSystem)[point] if source is plan else system


def point_files(plan: Plan, point: str) -> list[str]:
    """What `point_scores` reads."""
    if (own := _scored(plan, point)).seeds:
        return [own.paths.decode_scores(own.name)]
    return [own.paths.validation_scores(own.name), own.paths.scores(own.name, "test")]


def point_scores(results: Results, point: str) -> pd.DataFrame:
    """A row for each single model and `split`, with a column for each score."""
    own, files = _scored(results.plan, point), point_files(results.plan, point)
    if own.seeds:
        scores = results.table(files[0], DECODE_SCORES)
        return scores[(scores["member"] != "ensemble") & (scores["beam"] == own.beam)]
    splits = zip(("val", "test"), map(results.statistics, files), strict=True)
    return pd.DataFrame({"split": split, **found.scores()} for split, found in splits)


def choice_dependencies(plan: Plan, system: SweptSystem) -> list[str]:
    scores = (file for own in system.points if system.choose_by for file in point_files(plan, own))
    remarks = (file for own in system.points for file in plan.source(own)[1].remark_files)
    return [*scores, *remarks]


def choose_point(results: Results, system: SweptSystem) -> dict[str, Any]:
    """The record `POINT_CHOICE`. A score is the single models' mean. The first wins ties."""
    scores = {
        point: float(point_scores(results, point).query("split == 'val'")[system.choose_by].mean())
        for point in (system.points if system.choose_by else ())
    }
    chosen = max(scores, key=scores.__getitem__, default=system.points[0])
    point, title = (
        results.plan.systems.points[chosen],
        results.plan.measures.titles.get(system.choose_by),
    )
    how = f", the best of {len(scores)} points by {title} on validation" if scores else ""
    remarks = [
        f"{point.system} with {point}{how}.",
        *results.remarks(results.plan.source(chosen)[1]),
    ]
    return {"chosen": chosen, "scores": scores, "remarks": remarks}
