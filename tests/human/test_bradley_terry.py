"""The ranking of a round, against a general optimiser and against simulated judges."""

from itertools import combinations

import numpy as np
import pytest
from judging import small_round
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from capstudy.human.bradley_terry import BradleyTerry
from capstudy.human.tally import Match, Tally

STRENGTHS = {"a": 0.5, "b": 0.0, "c": -0.5}
MATCHES = [Match.between(*pair) for pair in combinations(STRENGTHS, 2)]


def simulated(chance, judges, images, taste):
    """Each judge has a taste for each system, and each image suits some systems better."""
    tastes = chance.normal(0, taste, (judges, 3))
    suits, votes, voters = chance.normal(0, 0.5, (images, 3)), {}, {}
    for match in MATCHES:
        sign = np.array([(name == match.system) - (name == match.opponent) for name in STRENGTHS])
        who = np.array([chance.choice(judges, 2, replace=False) for _ in range(images)])
        lead = (np.array([*STRENGTHS.values()]) + suits[:, None] + tastes[who]) @ sign
        won = chance.random(lead.shape) < expit(lead)
        votes[match.key] = dict(enumerate(np.where(won, "better", "worse").tolist()))
        voters[match.key] = dict(enumerate(who.tolist()))
    return Tally("r", 0, votes, 6 * images, judges, [], 0, voters)


def test_the_strengths_are_those_of_the_greatest_likelihood():
    tally = simulated(np.random.default_rng(0), 4, 50, 0.3)
    tally.votes["a vs b"][0] = ["equal", "equal"]

    def surprisal(strengths):
        total = sum(strengths) ** 2
        for match in MATCHES:
            lead = strengths["abc".index(match.system)] - strengths["abc".index(match.opponent)]
            votes = [
                "better",
                "worse",
                *(v for given in tally.votes[match.key].values() for v in given),
            ]
            wins = votes.count("better") + votes.count("equal") / 2
            total -= wins * log_expit(lead) + (len(votes) - wins) * log_expit(-lead)
        return total

    best = minimize(surprisal, np.zeros(3)).x
    assert BradleyTerry(tally, MATCHES).strengths == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(("judges", "taste"), [(2, 0.4), (8, 0.0), (8, 0.6)])
def test_the_interval_of_a_difference_holds_its_level_when_judges_differ(judges, taste):
    chance = np.random.default_rng(1)
    # What the model estimates, for all judges and images, is less than the strengths' difference.
    noise = chance.normal(0, np.sqrt(2 * (0.25 + taste**2)), 1_000_000)
    near, far = (expit(lead + noise).mean() for lead in (0.5, 1.0))
    truth = (
        2
        * minimize(
            lambda s: (
                -2 * (near * log_expit(s) + (1 - near) * log_expit(-s))
                - (far * log_expit(2 * s) + (1 - far) * log_expit(-2 * s))
            ),
            0.0,
        ).x[0]
    )
    models = (BradleyTerry(simulated(chance, judges, 60, taste), MATCHES) for _ in range(150))
    ends = np.array([model.estimate(model.contrast("a", "c"), 0.05)[1] for model in models])
    assert np.mean((ends[:, 0] < truth) & (truth < ends[:, 1])) >= 0.92
    assert judges == 2 or np.mean(ends[:, 0] > 0) > 0.4


@pytest.mark.parametrize(
    ("settings", "fewest", "items"),
    [
        ({"judgments": 2}, 6, 9),
        ({"judgments": 2, "judges": 2}, 2, 9),
        ({"judgments": 2, "against": "gamma"}, 2, 6),
        ({"judgments": 2, "against": "each other"}, 2, 9),
    ],
)
def test_two_judges_can_finish_three_systems(tmp_path, monkeypatch, settings, fewest, items):
    monkeypatch.chdir(tmp_path)
    issued = small_round(systems=("alpha", "beta", "gamma"), **settings)
    assert (issued.fewest_judges("pairwise"), len(issued.real("pairwise"))) == (fewest, items)
