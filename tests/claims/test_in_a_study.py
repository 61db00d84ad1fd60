"""The claims' figures, against the tables that reach the same figures by another way."""

import json

import pytest

from capstudy import Statistics


def captions(study, system):
    return json.loads((study.results / f"captions/{system}.test.json").read_text())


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
    assert "one trained model of LSTM-A2" in rows["a3-beats-a2"]["notes"]
    assert "Nothing here is trained" in rows["consensus-beats-1nn"]["notes"]
    assert {name for name, row in rows.items() if row["verdict"] == "not run"} == {
        name for name, row in rows.items() if row["metric"] in ("better_or_equal", "m1", "m2")
    }


def test_a_study_adds_changes_and_removes_claims_and_nothing_else_runs(tiny_study):
    ids = [entry["image_id"] for entry in captions(tiny_study, "knn")]
    labels = (f"{image},{'early' if row < 7 else 'late'}" for row, image in enumerate(ids))
    (tiny_study.folder / "labels.csv").write_text("\n".join(["image_id,time", *labels]))
    early = {"column": "time", "value": "early", "file": "labels.csv"}
    added = {
        "mine": {"compare": ["1nn", "above", "lrcn"], "metric": "seen_in_training"},
        "number": {"compare": ["1nn", "above", 10], "metric": "seen_in_training"},
        "bins": {"compare": ["knn", "below", "knn"], "images": ["least", "most"]},
        "early": {"compare": ["knn", "above", 0], "images": early},
    }
    claims = {
        name: {"says": "=Mine", "metric": "bleu_4"} | fields for name, fields in added.items()
    }
    tiny_study.change_study(claims=claims | {"dmsm-adds": None, "mrnn-adds": {"margin": 200}})
    assert tiny_study.pending("claims") == dict.fromkeys(
        ["verdicts", "write_table", "draw_figure", "claims"], 1
    )
    tiny_study.snakemake("claims")
    rows = {row["claim"]: row for row in tiny_study.table("claims")}
    least, most = (column(tiny_study, "overlap", f"bleu_4_{end}") for end in ("least", "most"))
    knn = Statistics.load(tiny_study.results / "scores/knn.test.parquet")
    assert {name: float(rows[name]["difference"]) for name in added} == pytest.approx(
        {
            "mine": 100 - column(tiny_study, "repetition", "seen_in_training")["lrcn"],
            "number": 90,
            "bins": least["knn"] - most["knn"],
            "early": knn.subset(range(7)).scores()["bleu_4"],
        }
    )
    assert (rows["number"]["verdict"], rows["number"]["comparison"][-9:]) == ("holds", "1-NN > 10")
    assert {name for name, row in rows.items() if row["family"] != "papers"} == set(added)
    assert ("dmsm-adds" in rows, rows["mrnn-adds"]["verdict"]) == (False, "reversed")

    (tiny_study.folder / "labels.csv").write_text(f"image_id,time\n{ids[0]},early")
    assert "verdicts" in tiny_study.pending("claims")


def test_a_system_that_lacks_some_images_is_tested_on_those_that_it_has(tiny_study):
    (tiny_study.folder / "some.json").write_text(json.dumps(captions(tiny_study, "1nn")[5:]))
    claim = {"says": "", "compare": ["knn", "above", "some"]}
    tiny_study.change_study(
        outside=[{"name": "some", "results": "some.json", "trained_on": "train"}],
        claims={"papers": None}
        | {key: claim | {"metric": key} for key in ("rouge_l", "seen_in_training")},
    )
    tiny_study.snakemake("results/tiny/tables/claims.csv")
    rouge, seen = tiny_study.table("claims")
    knn, nearest = (
        Statistics.load(tiny_study.results / f"scores/{name}.test.parquet").per_image()["rouge_l"]
        for name in ("knn", "1nn")
    )
    assert float(rouge["difference"]) == pytest.approx((knn - nearest)[5:].mean())
    assert (seen["images"], float(seen["difference"])) == ("15", 0)
