"""The claims' figures, against the tables that reach the same figures by another way."""

import pytest


def column(study, table, key):
    return {row["system"]: float(row[key]) for row in study.table(table) if row[key]}


@pytest.mark.parametrize(
    ("claim", "table", "key", "one", "other"),
    [
        ("consensus-beats-1nn", "scores", "bleu_4", "knn", "1nn"),
        ("mrnn-beats-d-me", "scores", "bleu_4", "mrnn", "d-me"),
        ("d-lstm-is-no-better", "scores", "bleu_4", "d-lstm", "d-me"),
        ("d-lstm-has-lower-perplexity", "scores", "perplexity", "d-lstm", "d-me"),
        ("a5-beats-semantic-attention", "scores", "cider_d", "lstm-a5", "semantic-attention"),
        ("mrnn-repeats-more", "repetition", "seen_in_training", "mrnn", "d-me+dmsm"),
        ("dmsm-wins-on-novel-images", "overlap", "bleu_4_least", "d-me+dmsm", "mrnn"),
        ("dmsm-loses-on-familiar-images", "overlap", "bleu_4_most", "d-me+dmsm", "mrnn"),
    ],
)
def test_a_difference_is_that_of_two_cells(finished_study, claim, table, key, one, other):
    row = next(row for row in finished_study.table("claims") if row["claim"] == claim)
    cells = column(finished_study, table, key)
    assert float(row["difference"]) == pytest.approx(cells[one] - cells[other], abs=1e-4)


def test_an_ensemble_counts_as_its_single_models_and_few_seeds_are_owned_to(finished_study):
    rows = {row["claim"]: row for row in finished_study.table("claims")}
    singles = column(finished_study, "scores", "single_cider_d")["lstm-a3"]
    rival = column(finished_study, "scores", "cider_d")["lstm-a2"]
    assert float(rows["a3-beats-a2"]["difference"]) == pytest.approx(singles - rival)
    assert "about these two models only" in rows["a3-beats-a2"]["notes"]
    assert "seeds" not in rows["consensus-beats-1nn"]["notes"]
    assert {name for name, row in rows.items() if row["verdict"] == "not run"} == {
        name for name, row in rows.items() if row["metric"] in ("better_or_equal", "m1", "m2")
    }


def test_a_study_adds_changes_and_removes_claims_and_nothing_else_runs(tiny_study):
    mine = {"says": "=Mine", "compare": ["1nn", "above", "lrcn"], "metric": "seen_in_training"}
    tiny_study.change_study(claims={"mine": mine, "dmsm-adds": None, "mrnn-adds": {"margin": 200}})
    assert tiny_study.pending("claims") == dict.fromkeys(
        ["verdicts", "write_table", "draw_figure", "claims"], 1
    )
    tiny_study.snakemake("claims")
    rows = {row["claim"]: row for row in tiny_study.table("claims")}
    seen = column(tiny_study, "repetition", "seen_in_training")
    assert float(rows["mine"]["difference"]) == pytest.approx(100 - seen["lrcn"])
    assert ("dmsm-adds" in rows, rows["mrnn-adds"]["verdict"]) == (False, "reversed")
