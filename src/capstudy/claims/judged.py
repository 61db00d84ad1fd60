"""What the judges of a study's rounds have to say on a claim."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from capstudy.claims.intervals import Side, Term, counted, percentage
from capstudy.claims.rounds import could_decide, is_head_to_head
from capstudy.human.intervals import judge_variance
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

    @property
    def images(self) -> int:
        return min(len(side.rows) for side in self.sides)


def best_round(
    claim: Claim, rounds: Sequence[RoundSummary], ids: Sequence[str], wanted: Sequence[Indices]
) -> Judged | None:
    """Measure a claim in the round that bears on it most, among those on the present captions.

    That is the round with the most images judged for both systems. But a paper's claim is about
    pairings with people's captions, so such a round comes first. `wanted` are each side's rows.
    """
    found = []
    for summary in rounds:
        protocols, current = tuple(summary.tallies), tuple(summary.current)
        design = RoundSettings.model_construct(
            protocols=protocols, systems=current, against=summary.against
        )
        if could_decide(claim, design) and (judged := _measured(claim, summary, ids, wanted)):
            found.append(judged)
    return max(
        found,
        key=lambda judged: (bool(claim.source) and judged.against == HUMAN, judged.images),
        default=None,
    )


def _measured(
    claim: Claim, summary: RoundSummary, ids: Sequence[str], wanted: Sequence[Indices]
) -> Judged | None:
    tally, score, keys = summary.tallies[JUDGED[claim.metric]], SCORES[claim.metric], claim.systems
    if is_head_to_head(claim, summary.against):
        match = next(each for each in summary.matches if set(each[:2]) == set(claim.systems))
        score, keys = _lead(1 if match.system == claim.systems[0] else -1), (match.key,)
    votes = [tally.votes.get(key, {}) for key in keys]
    is_judged = np.array([all(image in side for side in votes) for image in ids])
    sides = []
    for name, side, rows in zip(claim.systems, votes, wanted, strict=False):
        scores = [score(side[ids[row]]) for row in rows[is_judged[rows]]]
        sides.append(Side(name, [counted(scores)], percentage, rows[is_judged[rows]]))
    if not all(len(side.rows) for side in sides):
        return None
    judged = [(key, [ids[row] for row in side.rows]) for key, side in zip(keys, sides, strict=True)]
    added = judge_variance(tally, score, judged)
    terms = [Term("judges", added.variance, tally.judges, added.degrees)] if added else []
    return Judged(sides, terms, summary.against)


def _lead(sign: int) -> Score:
    """Return the score of a match: 1 for an image that its system wins, and -1 for a loss.

    The mean is the difference between the two systems in each of the pairwise measures.
    """
    return lambda votes: sign * (verdict(votes, ["better"]) - verdict(votes, ["worse"]))
