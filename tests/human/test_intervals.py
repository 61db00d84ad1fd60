"""Intervals that allow for judges, against the t interval of the judges' own percentages."""

import numpy as np
import pytest
from release.released import FIXTURE, unpack
from scipy import stats

from capstudy.analysis.results import Results
from capstudy.claims.evidence import EvidenceLoader
from capstudy.claims.intervals import half_width, measure
from capstudy.claims.stored import Estimate
from capstudy.human.intervals import judge_variance, judged_percentage
from capstudy.human.planning import Design
from capstudy.human.summary import JUDGMENT_SUMMARY, read_summary
from capstudy.human.tally import SCORES, Tally
from capstudy.migrate import open_plan
from capstudy.papers.devlin import table_4_human_preference as human_preference
from capstudy.store.records import write_record
from capstudy.study.claims import Claim
from capstudy.study.human import CrowdSettings, RoundSettings

BETTER = SCORES["better"]


def tally_of(wins, images=None):
    """From each author's array of (judges, images). Each image has one judge."""
    votes, voters = {}, {}
    for author, won in wins.items():
        cells = list(zip(images or map(str, range(won.size)), np.ndindex(won.shape), strict=False))
        votes[author] = {image: ["better" if won[cell] else "worse"] for image, cell in cells}
        voters[author] = {image: [cell[0]] for image, cell in cells}
    return Tally("own", won.size, votes, won.size, len(won), [], 0, voters)


def winning(percentages, images=40):
    return np.arange(images) < np.array(percentages)[:, None] * images / 100


def test_where_judges_differ_the_interval_is_that_of_their_percentages():
    percentages = [20, 25, 35, 40, 50, 50, 60, 70, 75, 85]
    mean, ends = judged_percentage(tally_of({"a": winning(percentages)}), "a", BETTER)
    assert mean == pytest.approx(51)
    assert ends == pytest.approx(stats.ttest_1samp(percentages, 0).confidence_interval(), abs=0.2)


def test_where_judges_are_alike_the_interval_is_the_binomial_one():
    _, ends = judged_percentage(tally_of({"a": winning([50] * 10)}), "a", BETTER)
    assert ends == pytest.approx(np.array(stats.binom.interval(0.95, 400, 0.5)) / 4, abs=0.6)


def test_leniency_cancels_in_a_difference_and_opposite_tastes_add():
    wins = winning([20, 40, 60, 80])
    tally = tally_of({"a": wins, "same": wins, "opposite": ~wins})
    images = list(tally.votes["a"])
    alone, same, opposite = (
        judge_variance(tally, BETTER, [(author, images) for author in authors]).variance
        for authors in (["a"], ["a", "same"], ["a", "opposite"])
    )
    assert (alone > 0, same, opposite) == (True, 0, pytest.approx(4 * alone))


def test_one_judge_gives_no_variance_and_that_is_said():
    tally = tally_of({"a": winning([50])})
    assert judge_variance(tally, BETTER, [("a", list(tally.votes["a"]))]) is None
    assert "one judge" in tally.why_judges_are_unknown


def test_with_judges_alike_the_plan_is_the_textbook_size_of_a_sign_test():
    settings = RoundSettings(systems=("a",), judgments=1)
    design = Design(settings, "pairwise", CrowdSettings(share=1), seconds=8, spread=0)
    # (1.96 + 0.84)^2 / (4 * 0.1^2) is 196, and the t quantile asks for a few more.
    assert 196 <= design.images_for(0.6) <= 200


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A finished study, whose summary of judgments a test replaces."""
    workspace = unpack(FIXTURE / "0.1.0/small.tar.xz", tmp_path / "small", "small")
    monkeypatch.chdir(workspace.folder)
    return workspace


def with_round(wins, **changes):
    results = Results(open_plan("small"))
    summary = read_summary(results)
    judged = {"tallies": {"pairwise": tally_of(wins, results.test_ids)}, "current": ["knn", "mrnn"]}
    rounds = [
        summary.rounds[0].model_copy(update=judged | {"systems": judged["current"]} | changes)
    ]
    record = summary.model_copy(update={"rounds": rounds}).model_dump(mode="json")
    write_record(results.paths.judgments(), record, JUDGMENT_SUMMARY)
    return results


def test_a_claim_allows_for_judges(study):
    claim = Claim(says="It wins.", compare=("knn", "above", 10.0), metric="better")
    percentages, found = [0, 100, 0, 100], []
    for wins in (winning(percentages, 4), winning([50] * 4, 4), winning([50], 16)):
        found.append(EvidenceLoader(with_round({"knn": wins, "mrnn": wins})).on(claim))
    split, alike, _ = (
        [t for t in evidence.contrast.terms if t.source == "judges"] for evidence in found
    )
    # Resampling has the variance of the 16 images.
    whole = np.hypot(half_width(split, 0.05), stats.norm.ppf(0.975) * 50 / 4)
    assert whole == pytest.approx(stats.t.ppf(0.975, 3) * stats.sem(percentages))
    assert measure([found[0].contrast], 100)[0].estimate(0.05) == Estimate(40, -10, 90)
    assert half_width(alike, 0.05) == 0
    assert ["not allow for judges" in evidence.remark for evidence in found] == [False, False, True]


def test_a_round_against_a_system_has_its_own_row_and_its_verdict_names_that_system(study):
    results = with_round({"knn": winning([75] * 4, 4)}, against="mrnn")
    (row,) = human_preference.table(results).rows
    assert (row.cells["against"].key, row.cells["preference"].value) == ("mrnn", 75)
    claim = Claim(says="It mostly wins.", compare=("knn", "above", 50.0), metric="better")
    evidence = EvidenceLoader(results).on(claim)
    assert (evidence.contrast.difference, evidence.is_as_published) == (25, False)
    assert "Judged against mrnn, and not against people" in evidence.remark


def test_the_plan_counts_an_issued_round_as_its_sheet_does(study):
    said = study.call("capstudy", "judge", "plan", "--study", "small").stdout
    rows = study.table("human_sets")
    assert len(rows) == said.count("To detect 60%")
    for row in rows:
        assert f"As it is set: {row['images']} images, {row['judgments']} judgments" in said


@pytest.mark.parametrize("images", [2, 5, 40])
@pytest.mark.parametrize("truth", [0.02, 0.1, 0.3, 0.5, 0.93, 0.99])
def test_an_interval_holds_its_level_also_where_all_images_go_one_way(images, truth):
    """The chance of a miss is summed exactly, over each number of images that could win."""
    missed = 0
    for won in range(images + 1):
        wins = (np.arange(images) < won)[None]
        _, (low, high) = judged_percentage(tally_of({"a": wins}), "a", BETTER)
        missed += stats.binom.pmf(won, images, truth) * (not low <= 100 * truth <= high)
    assert missed <= 0.05
