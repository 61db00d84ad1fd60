"""The intervals against scipy's t tests, closed forms and simulation."""

import runpy
from dataclasses import replace

import numpy as np
import pytest
from claims.sides import side
from graph import CHECKOUT
from scipy import stats

from capstudy.claims.intervals import (
    Contrast,
    Term,
    error_of_each,
    half_width,
    measure,
    pooled,
    share_term,
)
from capstudy.claims.power import needed


@pytest.fixture
def random():
    return np.random.default_rng(0)


def interval(*sides, **more):
    (measured,) = measure([Contrast(sides, **more)])
    return measured.estimate(error_of_each([measured]))


def test_on_the_same_images_it_is_the_paired_t_interval(random):
    one = random.normal(50, 30, 30)
    other = one + random.normal(-1, 2, 30)
    expected = [np.mean(one - other), *stats.ttest_rel(one, other).confidence_interval()]
    assert interval(side("a", one), side("b", other)) == pytest.approx(expected, abs=0.015)


def test_against_a_number_it_is_the_one_sample_t_interval(random):
    one = random.normal(12, 5, 200)
    expected = [one.mean() - 10, *stats.ttest_1samp(one - 10, 0).confidence_interval()]
    assert interval(side("a", one), number=10) == pytest.approx(expected, abs=0.015)


def test_on_disjoint_images_of_equal_number_it_is_not_paired(random):
    one = random.normal(50, 5, 200)
    other = one + random.normal(1, 0.1, 200)
    expected = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    found = interval(side("a", one), side("a", other, first=200))
    assert found[1:] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("count", [2, 3, 12])
def test_where_only_seeds_vary_it_is_their_t_interval(random, count):
    images, seeds = random.normal(50, 30, 100), random.normal(1, 3, count)
    found = interval(side("a", *(images + effect for effect in seeds)), side("b", images))
    assert found[1:] == pytest.approx(stats.ttest_1samp(seeds, 0).confidence_interval())


def test_two_systems_seeds_have_welchs_degrees_of_freedom_less_one(random):
    seeds = random.normal(0, 3, (2, 5))
    sides = [
        side(name, *np.outer(effects, np.ones(30)))
        for name, effects in zip("ab", seeds, strict=True)
    ]
    welch = stats.ttest_ind(*seeds, equal_var=False)
    reach = stats.t.isf(0.025, welch.df - 1) * np.hypot(*stats.sem(seeds, axis=1))
    found = interval(*sides)
    assert found.high - found.difference == pytest.approx(reach)


def test_two_beam_sizes_of_one_system_are_paired_by_seed_too(random):
    models = random.normal(50, 30, (3, 40))
    assert interval(side("a", *(models + 2)), side("a", *models)) == pytest.approx((2, 2, 2))


def test_a_percentage_with_no_exception_reaches_as_far_as_the_exact_interval():
    exact = 100 * stats.binomtest(0, 200).proportion_ci().high
    assert exact < interval(side("a", np.zeros(200)), terms=[share_term(200)]).high < 1.1 * exact


def test_copies_of_a_claim_cost_nothing_and_unrelated_claims_cost_sidaks_correction(random):
    unrelated = [Contrast([side("a", scores)]) for scores in random.normal(size=(10, 400))]
    assert error_of_each(measure(unrelated[:1] * 10)) == pytest.approx(0.05, rel=0.03)
    assert error_of_each(measure(unrelated)) == pytest.approx(1 - 0.95**0.1, rel=0.05)


def test_claims_that_share_their_images_but_not_their_seeds_are_unrelated(random):
    images = random.normal(size=400)
    family = [
        Contrast([side("a", *(images + effects[:, None]))])
        for effects in random.normal(size=(10, 3))
    ]
    assert error_of_each(measure(family)) == pytest.approx(1 - 0.95**0.1, rel=0.1)


@pytest.mark.parametrize(
    ("design", "seeds", "noise"),
    [("alike", 5, 0), ("unseeded", 2, 3), ("lopsided", 3, 30)],
)
def test_the_level_and_the_familys_error_rate_are_kept(design, seeds, noise):
    simulate = runpy.run_path(str(CHECKOUT / "benchmarks/interval_coverage.py"))["simulate"]
    coverage, wrong, *_ = simulate(design, seeds, noise, studies=200)
    assert 93 <= coverage < 99.5
    # Two standard errors above 5%. Without a correction it would be 40%.
    assert wrong <= 8


def test_the_images_needed_are_those_of_the_textbook_formula():
    # 200 images of s.d. 30, and a difference of 2.
    expected = (stats.norm.isf(0.025) + stats.norm.isf(0.2)) ** 2 * (30 / 2) ** 2
    assert 1700 < expected < 1800
    assert needed(2, [Term("images", 30**2 / 200, 200, 199)], 0.05) == (1800, None)
    assert needed(0, [Term("images", 30**2 / 200, 200, 199)], 0.05) == (None, None)


def test_a_study_with_the_seeds_and_images_needed_decides_four_times_in_five(random):
    terms = [Term("images", 30**2 / 200, 200, 199), Term("seeds", 2**2 / 2, 2, 1)]
    images, seeds = needed(3, terms, 0.05)
    decided = []
    for _ in range(1000):
        of_images, of_seeds = random.normal(0, 30, images), random.normal(3, 2, seeds)
        both = of_images, of_seeds
        found = [
            Term("", sample.var(ddof=1) / len(sample), len(sample), len(sample) - 1)
            for sample in both
        ]
        decided.append(of_images.mean() + of_seeds.mean() > half_width(found, 0.05))
    assert np.mean(decided) == pytest.approx(0.8, abs=0.04)


def test_replicates_pair_two_systems_and_count_once_each(random):
    images, shared, gains = (
        random.normal(50, 30, 100),
        random.normal(0, 9, 3),
        random.normal(1, 1, 3),
    )
    two_each = [images + seed + more for seed in shared + gains for more in (-4, 4)]
    sides = side("a", *two_each), side("b", *(images + seed for seed in shared))
    found = interval(*(replace(each, replicates=3) for each in sides))
    assert found[1:] == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


def test_where_only_folds_vary_it_is_nadeau_and_bengios_interval(random):
    images, leads = random.normal(50, 30, (4, 2500)), random.normal(1, 2, 4)
    folds = [Contrast([side("a", x + d), side("b", x)]) for x, d in zip(images, leads, strict=True)]
    (measured,) = measure([pooled(folds, [2500] * 4, 1 / 3)], 200)
    reach = stats.t.ppf(0.975, 3) * np.sqrt((1 / 4 + 1 / 3) * leads.var(ddof=1))
    expected = leads.mean() + np.array([0, -reach, reach])
    assert measured.estimate(0.05) == pytest.approx(expected, abs=0.01)


def test_folds_hold_their_level_where_the_images_alone_do_not():
    simulate = runpy.run_path(str(CHECKOUT / "benchmarks/fold_coverage.py"))["simulate"]
    ours, from_images = simulate(10, 0.1, 200)
    assert from_images < 85 < 93 <= ours
