"""A study whose metrics look at the images, and that has ratings and judgments of its own."""

import csv
import json

import pytest
from graph import Workspace
from judging import work
from scipy.stats import kendalltau

import capstudy
from capstudy.human.responses import ResponseStore
from capstudy.human.rounds import Round, issue
from capstudy.metrics.catalogue import TUNED_WITH

METRICS = ["cider_d", "siglip", "refsiglip", "chair", "diversity"]
SYNONYMS = "circle\nsquare\ntriangle\nunicorn\n"


def test_the_metrics_are_columns_bins_claims_and_marks(tmp_path, tiny_models, browser, monkeypatch):
    monkeypatch.setenv("CAPSTUDY_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    study, ids = Workspace(tmp_path), [f"scene-test-{n:04d}.png" for n in range(20)]
    said = [f"\U0001f984 {'two unicorns' if n % 4 else 'a circle'}{' x' * n}" for n in range(20)]
    said[0] += " long" * 20
    files = {"theirs.json": dict(zip(ids, said, strict=True))}
    files["objects.json"] = {image: ["circle"] for image in ids}
    for name, contents in files.items():
        (tmp_path / name).write_text(json.dumps(contents))
    (tmp_path / "synonyms.txt").write_text(SYNONYMS)
    rated = [("image_id", "caption", "rating"), *zip(ids, said, [1, 2, 4, 3] * 5, strict=True)]
    with (tmp_path / "ratings.csv").open("w", encoding="utf-8") as file:
        csv.writer(file).writerows(rated)
    options = {"models": tiny_models, "objects": "objects.json", "synonyms": "synonyms.txt"}
    more = {"ratings": "ratings.csv", "tuned_with": {"theirs": ["siglip"]}}
    claim = {"says": "It invents", "compare": ["theirs", "above", "1nn"], "metric": "chair_s"}
    study.write_study(
        {
            "extends": "demo",
            "data": {"scenes": {"train": 40, "val": 20, "test": 20}},
            "systems": ["1nn"],
            "sweeps": [],
            "beam_sweep": {"systems": []},
            "outside": [{"name": "theirs", "results": "theirs.json", "trained_on": "train"}],
            "evaluation": {"metrics": METRICS, **options, **more},
            "claims": {"invents": claim},
            "human": {"images": 8, "rounds": {"own": {"systems": ["1nn", "theirs"]}}},
        }
    )
    study.snakemake("human_sets")
    root = json.loads((study.results / "plan.json").read_text())["manifest"]["root"]
    issued = issue(Round.load(study.results / "human/own"), "tiny", root)
    with ResponseStore(issued).changing() as pool:
        for judge in pool.invite("pairwise", 2):
            work(pool, judge, {"1nn": "better", "theirs": "worse"})
    study.snakemake("report")

    references = study.results / "references/test.json"
    alone = capstudy.compare(
        {"theirs": "theirs.json"}, references, metrics=METRICS, images=root, **options
    ).systems["theirs"]
    ours, theirs = study.table("scores")
    assert {key: float(theirs[key]) for key in alone.scores} == pytest.approx(alone.scores)
    assert (float(theirs["chair_s"]), float(theirs["novel_captions"])) == (75, 100)
    assert float(ours["novel_captions"]) == 0
    assert float(theirs["siglip_low"]) == pytest.approx(alone.intervals["siglip"][0])
    assert f"siglip, refsiglip: {TUNED_WITH}" in theirs["notes"]
    assert "Too long" not in theirs["notes"]
    assert TUNED_WITH not in ours["notes"]
    assert float(study.table("overlap")[1]["siglip_whole"]) == pytest.approx(alone.scores["siglip"])
    tested = next(row for row in study.table("claims") if row["claim"] == "invents")
    assert float(tested["difference"]) == 75 - float(ours["chair_s"])

    agreement = {row["metric"]: row for row in study.table("metric_agreement")}
    tau = kendalltau(alone.statistics.per_image()["siglip"], [1, 2, 4, 3] * 5, variant="c")[0]
    assert float(agreement["siglip"]["own_tau_c"]) == pytest.approx(100 * tau)
    assert float(agreement["chair_s"]["round_own_pairwise_tau_c"]) > 0
    assert float(agreement["cider_d"]["round_own_pairwise_tau_c"]) > 50

    page = browser.new_page()
    page.goto((study.results / "report/index.html").as_uri())
    marks = page.locator(".card").nth(1).locator(".said").nth(1).locator("mark")
    assert marks.all_inner_texts() == ["unicorns"]
    assert marks.get_attribute("title") == "Not in the image: unicorn"

    (tmp_path / "synonyms.txt").write_text(SYNONYMS + "star\n")
    assert study.pending("scores")["score_system"] == 2
