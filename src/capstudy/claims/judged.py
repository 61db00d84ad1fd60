"""What the judges of a study's rounds have to say on a claim."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from capstudy.claims.intervals import Side, Term, counted, percentage
from capstudy.claims.rounds import could_decide, is_head_to_head
from capstudy.claims.stored import FEWEST_IMAGES, JudgedBy
from capstudy.human.intervals import judge_variance
from capstudy.human.model_judgments import ModelJudgments
from capstudy.human.prediction_powered import PredictionPowered
from capstudy.human.summary import RoundSummary
from capstudy.human.tally import SCORES, Score, verdict
from capstudy.metrics.metric import Indices
from capstudy.study.claims import JUDGED, Claim
from capstudy.study.human import HUMAN, RoundSettings


class Judged(NamedTuple):
    """A claim's sides as one round measured them, and the variance that its judges add."""

    sides: list[Side]
    terms: list[Term]
    # The author whose captions those of the claim's systems were paired with, or `EACH_OTHER`.
    against: str
    by: JudgedBy = "people"

    @property
    def images(self) -> int:
        return min(side.images for side in self.sides)


def best_round(
    claim: Claim,
    rounds: Sequence[RoundSummary],
    by_model: Sequence[ModelJudgments],
    ids: Sequence[str],
    wanted: Sequence[Indices],
) -> Judged | None:
    """Measure a claim in the round that bears on it most, among those on the present captions.

    That is the round with the most images judged for both systems. But people come before a model
    once they have judged enough images, and for a paper's claim a round against people's captions
    comes first. `wanted` are each side's rows.
    """
    protocol, found = JUDGED[claim.metric], []
    by_model = [each for each in by_model if _could_decide(claim, each.summary)]
    for summary in (summary for summary in rounds if _could_decide(claim, summary)):
        helper = next((each for each in by_model if each.summary.is_like(summary)), None)
        found.append(_measured(claim, summary, helper, ids, wanted))
    # The papers' claims are about people, so a model alone decides none of them.
    for each in () if claim.source else by_model:
        judged = _measured(claim, each.summary, None, ids, wanted)
        if judged and not each.conduct[protocol].is_dropped:
            found.append(judged._replace(by="model"))
    return max(
        filter(None, found),
        key=lambda judged: (
            judged.by != "model" and judged.images >= FEWEST_IMAGES,
            bool(claim.source) and judged.against == HUMAN,
            judged.images,
        ),
        default=None,
    )


def _could_decide(claim: Claim, summary: RoundSummary) -> bool:
    design = RoundSettings.model_construct(
        protocols=tuple(summary.tallies), systems=tuple(summary.current), against=summary.against
    )
    return could_decide(claim, design)


def _measured(
    claim: Claim,
    summary: RoundSummary,
    helper: ModelJudgments | None,
    ids: Sequence[str],
    wanted: Sequence[Indices],
) -> Judged | None:
    """Measure a claim in a round. `helper` has a model's votes in the same round, if any."""
    tally, score, keys = summary.tallies[JUDGED[claim.metric]], SCORES[claim.metric], claim.systems
    if is_head_to_head(claim, summary.against):
        match = next(each for each in summary.matches if set(each[:2]) == set(claim.systems))
        score, keys = _lead(1 if match.system == claim.systems[0] else -1), (match.key,)
    is_judged = np.array([all(image in tally.votes.get(key, ()) for key in keys) for image in ids])
    # The images that the model left unanswered count too, because they are no random part.
    is_predicted = np.isin(ids, helper.images if helper else []) & ~is_judged
    sides, judged = [], []
    for name, key, rows in zip(claim.systems, keys, wanted, strict=False):
        if not (images := [ids[row] for row in rows[is_judged[rows]]]):
            return None
        judged.append((key, images))
        if helper and is_predicted[rows].any():
            rows = rows[(is_judged | is_predicted)[rows]]
            model, sampled = helper.summary.tallies[JUDGED[claim.metric]], [ids[at] for at in rows]
            powered = PredictionPowered.of_votes(tally, model, key, score, sampled)
            sides.append(
                Side(name, [powered.statistics], powered.percentage, rows, units=len(images))
            )
        else:
            scores = [score(tally.votes[key][image]) for image in images]
            sides.append(Side(name, [counted(scores)], percentage, rows[is_judged[rows]]))
    added = judge_variance(tally, score, judged)
    terms = [Term("judges", added.variance, tally.judges, added.degrees)] if added else []
    is_helped = any(side.units for side in sides)
    return Judged(sides, terms, summary.against, "people, with a model" if is_helped else "people")


def _lead(sign: int) -> Score:
    """Return the score of a match: 1 for an image that its system wins, and -1 for a loss.

    The mean is the difference between the two systems in each of the pairwise measures.
    """
    return lambda votes: sign * (verdict(votes, ["better"]) - verdict(votes, ["worse"]))
