"""The cells of any table of scores, with or without a study. It imports nothing heavy."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from capstudy.report.table import Column, Number

if TYPE_CHECKING:
    from capstudy.metrics.statistics import Difference

SYSTEM = Column("system", "System")
INTERVALS = "In brackets: 95% intervals, from resampling the images."


def score_numbers(
    scores: Mapping[str, float],
    intervals: Mapping[str, tuple[float, float]],
    notes: Mapping[str, Sequence[str]],
) -> dict[str, Number]:
    return {
        key: Number(score, intervals.get(key), notes=notes.get(key, ()))
        for key, score in scores.items()
    }


def difference_numbers(differences: Mapping[str, "Difference"]) -> dict[str, Number]:
    return {key: Number(each.delta, (each.low, each.high)) for key, each in differences.items()}
