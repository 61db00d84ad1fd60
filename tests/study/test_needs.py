"""What planning asks of a study, and which images it tests. No job runs here."""

import pytest
from caption_studies import (
    IMAGES,
    caption_study,
    claim,
    write_json,
    write_photographs,
    write_results,
)
from graph import Workspace

from capstudy.errors import InputError
from capstudy.report.catalogue import section_of, targets_of
from capstudy.study.run import Run

ENDPOINT = {"system": "endpoint", "url": "http://127.0.0.1:9/v1", "model": "m"}
ROUND = {"rounds": {"ours": {"systems": ["good", "poor"]}}}


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def plan(prepare=lambda folder: None, **settings):
        caption_study(tmp_path, **settings)
        prepare(tmp_path)
        run = Run.start({"studies": "mine"})
        run.pending.write_all()
        return run.plans["mine"]

    return plan


def ids(plan, split="test"):
    images = plan.planned_images()
    return sorted(map(int, images.loc[images["split"] == split, "image_id"]))


def test_results_files_alone_are_tested_on_the_images_that_they_cover(planned):
    plan = planned()
    assert (ids(plan), plan.manifest.counts["train"], plan.extractions) == ([*IMAGES], 0, {})
    assert [row.name for row in plan.rows] == ["good", "fair", "poor"]
    assert "training is not known" in plan.rows[0].remarks[0]
    assert (plan.claims, plan.rounds, plan.papers) == ({}, {}, [])
    assert sorted(targets_of(plan)) == ["pairs", "ranking", "scores"]


def test_an_outside_system_takes_its_place_under_systems(planned):
    assert [row.name for row in planned(systems=["poor", "good"]).rows] == ["poor", "good", "fair"]


@pytest.mark.parametrize(("lacking", "tested", "partial"), [(6, 54, []), (7, 60, ["poor"])])
def test_no_file_loses_over_a_tenth_of_its_images_to_another(planned, lacking, tested, partial):
    plan = planned(lambda folder: write_results(folder, "poor", 0.2, IMAGES[lacking:]))
    assert (plan.manifest.counts["test"], plan.partial) == (tested, partial)


def own_split(folder):
    rows = [f"{n},a dog on a road {n},{'test' if n < 131 else 'train'}" for n in range(101, 201)]
    (folder / "table.csv").write_text("\n".join(["image_id,caption,split", *rows]))


def test_the_datas_own_test_split_comes_before_the_files(planned):
    plan = planned(own_split, data={"name": "own", "path": "table.csv"})
    assert (ids(plan), ids(plan, "train")) == ([*range(101, 131)], [])


def test_a_claim_on_repetition_brings_in_the_training_captions(planned):
    claims = {"repeats": claim("good", "poor", "seen_in_training")}
    plan = planned(own_split, data={"name": "own", "path": "table.csv"}, claims=claims)
    assert plan.manifest.counts == {"train": 70, "val": 0, "test": 30}


def test_a_list_of_ids_can_be_the_whole_split(planned):
    split = {"method": "lists", "test": "chosen.json"}
    plan = planned(lambda folder: write_json(folder / "chosen.json", [*IMAGES[:25]]), split=split)
    assert ids(plan) == [*IMAGES[:25]]


def test_a_list_of_training_images_may_name_only_untested_ones(planned):
    outside = [{"name": "good", "results": "good.json", "trained_on": {"ids": "seen.json"}}]
    assert planned(lambda folder: write_json(folder / "seen.json", [199]), outside=outside).rows
    with pytest.raises(InputError, match="trained on 1 of the 60 test images"):
        planned(lambda folder: write_json(folder / "seen.json", [101, 199]), outside=outside)


def test_the_results_files_in_a_folder_are_not_taken_for_its_references(planned):
    assert ids(planned(data={"name": "here", "path": "."})) == [*IMAGES]


def test_the_thumbnails_of_an_earlier_report_are_not_taken_for_photographs(planned, tmp_path):
    planned()
    write_photographs(tmp_path / "results/other/report/files/test", IMAGES)
    assert planned(data={"name": "here", "path": "."}).pictured == 0


def test_a_prompted_model_is_tested_on_every_image(planned):
    settings = {"outside": [], "systems": ["asked"], "variants": {"asked": ENDPOINT}}
    plan = planned(lambda folder: write_photographs(folder / "images", range(101, 201)), **settings)
    assert (plan.manifest.counts, plan.pictured) == ({"train": 0, "val": 0, "test": 100}, 100)
    settings["variants"] = {"asked": ENDPOINT | {"prompt": ["One.", "Two."]}}
    assert planned(**settings).manifest.counts == {"train": 0, "val": 10, "test": 90}


def test_a_metric_needs_the_photographs_of_the_tested_images_alone(planned, tiny_models):
    evaluation = {"metrics": ["siglip"], "models": {"siglip": str(tiny_models["siglip"])}}
    with pytest.raises(InputError, match=r"missing \(10 of 60\)(.|\n)*siglip needs them"):
        planned(lambda folder: write_photographs(folder / "x", IMAGES[10:]), evaluation=evaluation)
    plan = planned(lambda folder: write_photographs(folder / "x", IMAGES), evaluation=evaluation)
    assert plan.pictured == 60


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            {"systems": ["knn", "lstm"], "human": ROUND},
            "knn, lstm need image features, .* no `backbone`.*\nthe round ours needs photographs",
        ),
        ({"evaluation": {"metrics": ["siglip"]}}, "siglip needs photographs"),
        ({"human": ROUND}, "the round ours needs photographs"),
        ({"evaluation": {"metrics": ["chair"]}}, "chair needs the objects"),
        ({"claims": {"c": claim("good", "poor", images="least")}}, "the claim c needs image feat"),
        ({"claims": {"c": claim("good", "poor", "seen_in_training")}}, "claim c needs a training"),
        ({"data": {"name": "x", "path": "config"}}, "bleu, cider_d need references"),
        ({"outside": []}, "name at least one system"),
        ({"papers": ["devlim"]}, "did you mean 'devlin'"),
        ({"evaluation": {"rank_by": "spice"}}, "rank_by: no score 'spice'"),
        ({"evaluation": {"by": ["nothing"]}}, "evaluation.by: .*no column 'nothing'"),
        ({"human": {"rounds": {"ours": {}}}}, "rounds.ours: name the `systems`"),
    ],
)
def test_what_a_study_lacks_is_refused_with_the_name_of_what_needs_it(planned, settings, said):
    with pytest.raises(InputError, match=said):
        planned(**settings)


def test_the_papers_can_be_listed_with_the_findings_that_cannot_be_run(planned):
    plan = planned(papers=["devlin"])
    assert "consensus-beats-1nn" in plan.claims
    assert "a3-beats-a2" not in plan.claims
    assert "model_comparison" not in targets_of(plan)
    assert section_of("language_errors", plan) == "Analyses"


def test_a_study_has_only_the_claims_tables_and_rounds_of_its_systems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Workspace(tmp_path)
    study.write_study({"extends": "demo", "systems": ["1nn", "knn"]})
    plan = Run.start({"studies": "tiny"}).plans["tiny"]
    assert ([*plan.claims], [*plan.rounds], plan.papers) == (
        ["consensus-beats-1nn"],
        ["devlin"],
        ["devlin"],
    )
    assert not {"reranking", "attribute_models", "human_preference", "sweeps"} & {*targets_of(plan)}
    assert {section_of(name, plan) for name in ("model_comparison", "repetition")} == {
        "Devlin et al."
    }
    study.change_study(systems=["knn", "asked"], variants={"asked": ENDPOINT})
    plan = Run.start({"studies": "tiny"}).plans["tiny"]
    assert section_of("repetition", plan) == "Analyses"


def test_a_folders_one_study_is_the_default_and_two_must_be_told_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = caption_study(tmp_path)
    assert [*Run.start({}).plans] == ["mine"]
    study.write_study({"extends": "mine"}, "other")
    with pytest.raises(InputError, match="has the studies mine, other"):
        Run.start({})
