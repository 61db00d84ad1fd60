"""How well each metric agrees with the judges of a study's own rounds."""

from typing import Any

import numpy as np

from capstudy.analysis.results import Results
from capstudy.human.summary import read_summary
from capstudy.metrics.agreement import kendall

_RANKS = {"worse": 0, "equal": 1, "better": 2, "fail": 0, "pass": 1}


def round_agreements(results: Results) -> list[dict[str, Any]]:
    """Return each metric's agreement with the judges, for each round and protocol.

    Only the systems that still give the judged captions count. Each vote is a rating. The scores
    are the stored scores, from which the study's tables come.
    """
    rows, found = {image: row for row, image in enumerate(results.test_ids)}, []
    for judged_round in read_summary(results).rounds:
        scores = {
            system: results.statistics(results.paths.scores(system, "test")).per_image()
            for system in judged_round.current
        }
        for protocol, tally in judged_round.tallies.items():
            pairs = [(system, image) for system in scores for image in tally.votes.get(system, ())]
            if not pairs:
                continue
            by_key = {
                key: np.array([scores[system][key][rows[image]] for system, image in pairs])
                for key in scores[pairs[0][0]]
            }
            votes = [[_RANKS[vote] for vote in tally.votes[who][image]] for who, image in pairs]
            agreement = kendall(by_key, votes, [image for _, image in pairs])
            found.append({"round": judged_round.name, "protocol": protocol, **agreement.record()})
    return found
