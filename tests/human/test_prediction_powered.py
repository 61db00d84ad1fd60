"""People's preference from a model's votes and a few of their own, against ppi_py and the truth."""

from types import SimpleNamespace

import numpy as np
import pytest
from judge_simulation import (
    MODELS,
    fleur_and_experts,
    replayed_coverage,
    simulated_coverage,
    simulated_round,
    true_preference,
)
from scipy.special import ndtri

from capstudy.claims.intervals import Contrast, measure, share_term
from capstudy.claims.judged import best_round
from capstudy.human.prediction_powered import PredictionPowered, corrected_percentage
from capstudy.human.summary import RoundSummary
from capstudy.human.tally import SCORES
from capstudy.study.claims import Claim


def test_the_simple_case_is_that_of_ppi_py():
    at = np.arange(3000)
    people = at * 37 % 101 / 100
    model = 0.3 + 0.8 * people + 0.3 * np.sin(at)
    found = PredictionPowered(np.where(at < 300, people, np.nan), model)
    # ppi_mean_pointestimate and ppi_mean_ci of ppi-python 0.2.3 give these for the arguments
    # (people[:300], model[:300], model[300:]), with alpha=0.05.
    estimate, low, high = 0.4986944896701851, 0.47485267681553567, 0.5225363025248345
    assert 0 < found.weight < 1
    assert found.estimate == pytest.approx(100 * estimate)
    # ppi_py divides its sums of squares by their counts, and not by their degrees of freedom.
    assert 2 * ndtri(0.975) * found.variance**0.5 == pytest.approx(100 * (high - low), rel=0.005)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("judged", "judges", "taste"), [(30, 6, 0), (100, 10, 0.5)])
def test_the_interval_holds_its_level_however_poor_the_model_is(model, judged, judges, taste):
    found = simulated_coverage(model, judged, judges, taste, rounds=300, images=300)
    assert found.held >= 93
    least, most = {"good": (0.3, 3), "useless": (0, 0.05), "biased": (0.05, 0.5)}[model]
    assert least < found.worth / judged < most


def test_a_claims_interval_holds_its_level_too_and_counts_only_peoples_images():
    claim = Claim(says="", compare=("a", "above", 0.0), metric="preference")
    chance, ids, held = np.random.default_rng(0), list(map(str, range(200))), []
    for _ in range(150):
        people, model = (
            RoundSummary(
                name="r",
                key="",
                systems=["a"],
                current=["a"],
                sizes={},
                tallies={"pairwise": tally},
            )
            for tally in simulated_round(chance, "biased", 200, 40, 8, 0.3)
        )
        by_model = SimpleNamespace(
            summary=model, images=ids, conduct={"pairwise": SimpleNamespace(is_dropped=False)}
        )
        judged = best_round(claim, [people], [by_model], ids, [np.arange(200)])
        assert (judged.by, judged.images) == ("people, with a model", 40)
        contrast = Contrast(judged.sides, terms=[share_term(40), *judged.terms])
        _, low, high = measure([contrast], 300)[0].estimate(0.05)
        held.append(low <= true_preference(0.3) <= high)
    assert np.mean(held) >= 0.93


def test_fleur_corrected_by_a_part_of_the_experts_ratings_holds_its_level(real_data):
    fleur, experts = fleur_and_experts(real_data)
    assert len(fleur) == 5664
    found = replayed_coverage(fleur, experts, judged=200, rounds=1000)
    assert found.held >= 93
    assert found.worth > 200


def test_a_model_that_leaves_out_the_images_that_it_dislikes_brings_no_bias():
    chance, images, estimates = np.random.default_rng(0), list(map(str, range(600))), []
    for _ in range(60):
        people, model = simulated_round(chance, "good", 600, 150, 10, 0)
        for image in [image for image, (vote,) in model.votes["a"].items() if vote == "worse"][::2]:
            del model.votes["a"][image]
        estimates.append(corrected_percentage(people, model, "a", SCORES["preference"], images)[0])
    assert np.mean(estimates) == pytest.approx(true_preference(0), abs=1.2)
