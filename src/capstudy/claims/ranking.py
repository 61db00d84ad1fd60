"""The order of a study's systems by one score, and which pairs of them differ."""

from itertools import combinations

import numpy as np
from pydantic import BaseModel

from capstudy.analysis.results import Results
from capstudy.claims.intervals import Contrast, Side, error_of_each, measure, rated_part, share_term
from capstudy.claims.stored import FEWEST_IMAGES, Estimate
from capstudy.metrics.catalogue import MOSTLY_LENGTH, PERCENTAGES
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import write_record
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem

RANKING = Format("ranking", 1)


class Pair(BaseModel, frozen=True):
    """Two systems, and the score of the one that is `ahead` less that of the one `behind`."""

    ahead: str
    behind: str
    estimate: Estimate
    differs: bool


class Ranking(BaseModel, frozen=True):
    # The systems from the best to the worst. One for which the score is not defined is left out.
    order: list[str]
    pairs: list[Pair]
    images: int
    # The confidence of each pair's interval alone, in percent.
    level: float
    # The systems whose captions are so long that the score mostly measures their length.
    too_long: list[str] = []

    def beaten_by(self, system: str) -> list[str]:
        return [pair.behind for pair in self.pairs if pair.ahead == system and pair.differs]


def ranked_systems(plan: Plan) -> list[StudySystem]:
    return [system for system in plan.rows if not system.is_oracle]


def dependencies(plan: Plan) -> list[str]:
    return [plan.paths.scores(system.name, "test") for system in ranked_systems(plan)]


def rank(results: Results) -> Ranking:
    """Rank the systems. The intervals of all pairs hold together, as those of a family do."""
    plan, sides, images = results.plan, [], 0
    key, too_long = str(plan.ranked_by), []
    for system, file in zip(ranked_systems(plan), dependencies(plan), strict=True):
        statistics = results.statistics(file, with_plugins=True)
        if key in statistics.scores() and (measured := statistics.measure(key)):
            images = statistics.images
            too_long += [system.name] * (MOSTLY_LENGTH in statistics.notes().get(key, ()))
            sides.append(Side(system.name, [measured[0]], measured[1], np.arange(images)))
    if key == "judge" and sides:
        sides = list(map(rated_part, sides))
        images = min(side.images for side in sides)
    sign = -1 if key in plan.measures.lower_is_better else 1
    sides.sort(key=lambda side: -sign * side.scores[0])
    terms = [share_term(images)] if key in PERCENTAGES and images else []
    contrasts = [Contrast(pair, terms=terms) for pair in combinations(sides, 2)]
    differences = measure(contrasts) if contrasts else []
    error, pairs = error_of_each(differences) if contrasts else 0, []
    for contrast, difference in zip(contrasts, differences, strict=True):
        estimate, (ahead, behind) = difference.estimate(error), contrast.sides
        is_telling = images >= FEWEST_IMAGES and not {ahead.name, behind.name} & set(too_long)
        differs = is_telling and estimate.low * estimate.high > 0
        pairs.append(Pair(ahead=ahead.name, behind=behind.name, estimate=estimate, differs=differs))
    order = [side.name for side in sides]
    return Ranking(
        order=order, pairs=pairs, images=images, level=100 - 100 * error, too_long=too_long
    )


def write_ranking(results: Results, path: StrPath) -> None:
    write_record(path, rank(results).model_dump(mode="json"), RANKING)


def read_ranking(results: Results) -> Ranking:
    return Ranking(**results.record(results.paths.ranking(), RANKING))
