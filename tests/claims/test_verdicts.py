import re

import numpy as np
import pytest
from scipy import stats

from capstudy.claims.bootstrap import Side, estimates
from capstudy.claims.stored import Estimate
from capstudy.claims.verdicts import Evidence, findings, verdict
from capstudy.errors import InputError
from capstudy.study.claims import Claim, stated_claims
from capstudy.systems.catalogue import BUILT_IN


def side(name, *models):
    """Each model is its scores on the images, and the system's score is their mean."""
    counted = [np.column_stack([own, np.ones(len(own))]) for own in models]
    return Side(name, counted, lambda totals: totals[..., 0] / totals[..., 1])


def claim(relation="above", margin=0):
    return Claim(says="", compare=("lstm", relation, "lrcn"), metric="cider_d", margin=margin)


@pytest.mark.parametrize("claims", [1, 10])
def test_the_interval_is_the_paired_t_interval_with_bonferronis_level(claims):
    random = np.random.default_rng(0)
    one = random.normal(50, 30, 500)
    other = one + random.normal(-1, 2, 500)
    pairs = {str(number): (side("a", one), side("b", other)) for number in range(claims)}
    expected = stats.ttest_rel(one, other).confidence_interval(1 - 0.05 / claims)
    assert estimates(pairs)["0"] == pytest.approx([np.mean(one - other), *expected], abs=0.02)


def test_seeds_that_disagree_widen_the_interval_by_their_standard_error():
    random = np.random.default_rng(0)
    images, seeds = random.normal(50, 30, 100), random.normal(1, 3, 12)
    pair = side("a", *(images + own for own in seeds)), side("b", images)
    found = estimates({"": pair})[""]
    assert found.difference == pytest.approx(seeds.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * stats.sem(seeds), rel=0.04)


def test_two_beam_sizes_of_one_system_are_paired_by_seed_too():
    models = np.random.default_rng(0).normal(50, 30, (3, 40))
    pair = side("a", *(models + 2)), side("a", *models)
    assert estimates({"": pair})[""] == pytest.approx((2, 2, 2))


def test_among_ten_false_claims_about_one_study_in_twenty_has_any_verdict():
    random, wrong = np.random.default_rng(0), 0
    for _ in range(60):
        pairs = {
            str(number): tuple(side(name, random.normal(size=150)) for name in "ab")
            for number in range(10)
        }
        found = estimates(pairs, resamples=2000).values()
        wrong += any(verdict(claim(), own) != "undecided" for own in found)
    # Uncorrected, 24 would be expected.
    assert wrong <= 9


@pytest.mark.parametrize(
    ("relation", "margin", "interval", "expected"),
    [
        ("above", 0, (0.1, 3), "holds"),
        ("above", 0, (0, 3), "undecided"),
        ("above", 0, (-3, -0.1), "reversed"),
        ("above", 10, (2, 9), "reversed"),
        ("below", 0, (-3, -0.1), "holds"),
        ("not-above", 1, (-5, 0.9), "holds"),
        ("not-above", 1, (-5, 1.1), "undecided"),
        ("not-above", 1, (1.1, 2), "reversed"),
        ("not-below", 1, (-0.9, 5), "holds"),
        ("not-below", 1, (-3, -1.1), "reversed"),
    ],
)
def test_verdicts(relation, margin, interval, expected):
    assert verdict(claim(relation, margin), Estimate(np.mean(interval), *interval)) == expected


def test_a_handful_of_images_decides_nothing_and_no_evidence_is_not_run():
    evidence = {
        str(images): Evidence((side("a", np.ones(images)), side("b", np.zeros(images))))
        for images in (19, 20)
    } | {"none": Evidence(None, "Why not.")}
    found = findings(dict.fromkeys(evidence, claim()), evidence)
    assert [own.verdict for own in found] == ["undecided", "holds", "not run"]


def test_the_papers_own_figures_bear_out_each_stated_claim():
    claims = stated_claims({}, list(BUILT_IN))
    assert {system for own in claims.values() for system in own.systems} <= set(BUILT_IN)
    for name, own in claims.items():
        # Yao et al. give no CIDEr-D for semantic attention, and their beam sizes only as a plot.
        if not own.beams and "semantic-attention" not in own.systems:
            difference = np.subtract(*own.published_cells)
            assert verdict(own, Estimate(*[difference] * 3)) == "holds", name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"compare": ["lstm", "not-above", "lrcn"]}, "needs a margin"),
        ({"compare": ["lstm", "above", "lcrn"]}, "did you mean 'lrcn'?"),
        ({"compare": ["lstm", "above", "lstm"]}, "with itself"),
        ({"metric": "perplexity", "beams": [1, 2]}, "not measured for each beam"),
        ({"source": "overlaps"}, "did you mean 'overlap'?"),
    ],
)
def test_a_faulty_claim_is_named(change, message):
    with pytest.raises(InputError, match=f"claims.mine: .*{re.escape(message)}"):
        stated_claims({"mine": claim().plain() | change}, list(BUILT_IN))
