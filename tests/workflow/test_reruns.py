import os
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from graph import Workspace
from safetensors.numpy import load_file

from capstudy.data.scenes import draw_scenes
from capstudy.data.settings import SceneSettings
from capstudy.data.stored import image_paths, read_images
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.extraction import extract
from capstudy.features.stored import read_features
from capstudy.study.run import saved_plan

CPU = torch.device("cpu")
TRAINED_OR_TUNED = {
    "vocabulary", "attribute_words", "train_detector", "train_whole_image_classifier",
    "calibrate_detector", "train_captioner", "train_maxent", "train_dmsm", "consensus_grid",
    "choose_k_and_m", "mert", "train_self_critically",
}  # fmt: skip


def test_a_second_run_does_nothing(finished_study):
    assert "Nothing to be done" in finished_study.snakemake().stdout


def test_one_figure_builds_alone_by_name_or_by_path(tiny_study):
    shutil.rmtree(tiny_study.results / "figures")
    assert tiny_study.pending("beam_size") == {"draw_figure": 1, "beam_size": 1}
    tiny_study.snakemake("results/tiny/figures/beam_size.pdf")
    assert {path.name for path in tiny_study.results.glob("figures/*")} == {
        f"beam_size.{s}" for s in ("pdf", "png", "csv")
    }


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"compute": {"threads": 2, "device": "cpu"}}, {}),
        ({"lstm": {"search": {"beam": 2}}}, {}),
        ({"variants": {"lrcn": {"hidden": 8}}}, {"train_captioner": 1}),
        (
            {"variants": {"lstm-a3": {"seeds": 3}}},
            {"train_captioner": 1, "train_self_critically": 1},
        ),
        ({"lstm": {"self_critical": {"samples": 2}}}, {"train_self_critically": 2}),
        ({"lstm": {"attention": {"coverage": 1}}}, {"train_captioner": 1}),
        (
            {"sweeps": [{"system": "mrnn", "setting": "hidden", "values": [8, 9]}]},
            {"train_captioner": 2},
        ),
        ({"sweeps": [{"system": "mrnn", "setting": "search.max_length", "values": [8]}]}, {}),
        ({"dmsm": {"width": 8}}, {"train_dmsm": 1, "mert": 2}),
        ({"d_me": {"n_best": {"size": 9}}}, {"mert": 4}),
        ({"knn": {"m": [3]}}, {"consensus_grid": 1, "choose_k_and_m": 1}),
    ],
)
def test_a_changed_setting_redoes_only_what_depends_on_it(tiny_study, change, redone):
    tiny_study.change_study(**change)
    pending = tiny_study.pending()
    assert {rule: count for rule, count in pending.items() if rule in TRAINED_OR_TUNED} == redone
    assert bool(pending) == ("compute" not in change)


def test_a_dry_run_leaves_the_plan_and_a_new_beam_reaches_the_verdicts(tiny_study):
    plan = (tiny_study.results / "plan.json").read_bytes()
    tiny_study.change_study(variants={"lstm-a3": {"search": {"beam": 1}}})
    assert tiny_study.pending("claims") == dict.fromkeys(
        ["verdicts", "write_table", "draw_figure", "claims"], 1
    )
    assert (tiny_study.results / "plan.json").read_bytes() == plan


def test_a_second_study_is_checked_for_its_gpu_and_planned_whole(tiny_study):
    tiny_study.write_study({"extends": "tiny", "compute": {"device": "gpu"}}, "second")
    pending = Workspace(tiny_study.folder, "second").pending()
    assert (pending["check_gpu"], pending["write_report"]) == (1, 1)


@pytest.fixture(scope="module")
def own_photographs(tmp_path_factory):
    """A finished study of a user's table and folder, with a frozen detector."""
    workspace = Workspace(tmp_path_factory.mktemp("own"), "own")
    draw_scenes(SceneSettings(train=40, val=10, test=10), workspace.folder / "my d\u00e4ta")
    brief = {"training": {"epochs": 1}}
    workspace.write_study(
        {
            "extends": "demo",
            "data": {"name": "own", "path": "my d\u00e4ta"},
            "image_vector": "frozen",
            "systems": ["knn", "lstm-a-oracle", "d-me+dmsm"],
            "detector": {"mode": "frozen", **brief},
            "lstm": brief,
            "dmsm": brief,
            "rerank": {"restarts": 1},
        }
    )
    workspace.snakemake(*tuned_files(workspace))
    return workspace


def tuned_files(workspace):
    names = [
        "knn/best.json",
        "rerank/d-me+dmsm.json",
        "models/lstm-a-oracle/seed-1/model.safetensors",
    ]
    return [f"results/{workspace.study}/{name}" for name in names]


def test_test_captions_reach_nothing_that_is_trained_or_tuned(own_photographs, tmp_path):
    changed, files = own_photographs.copy(tmp_path), tuned_files(own_photographs)
    path = tmp_path / "my d\u00e4ta/captions.csv"
    table = pd.read_csv(path)
    table.loc[table["split"] == "test", "caption"] = "An unheard-of zebra."
    table.to_csv(path, index=False)
    assert not changed.pending(*files)

    # Nor are they read on the quiet: a run from nothing gives the same results.
    shutil.rmtree(tmp_path / "results")
    changed.snakemake(*files, fork=False)
    *records, weights = (
        [folder / name for folder in (tmp_path, own_photographs.folder)] for name in files
    )
    assert all(new.read_bytes() == old.read_bytes() for new, old in records)
    np.testing.assert_equal(*map(load_file, weights))

    table.loc[table["split"] == "val", "caption"] = "An unheard-of zebra."
    table.to_csv(path, index=False)
    assert {"mert", "choose_k_and_m", "train_captioner"} <= changed.pending(*files).keys()


def test_an_overwritten_photograph_is_noticed_and_a_touched_one_is_not(own_photographs, tmp_path):
    changed, files = own_photographs.copy(tmp_path), tuned_files(own_photographs)
    one, other, *_ = sorted(tmp_path.glob("my d\u00e4ta/images/*train*"))
    os.utime(one)
    assert not changed.pending(*files)
    one.write_bytes(other.read_bytes() + b"\0")
    assert {"extract_vectors_and_regions", "train_captioner"} <= changed.pending(*files).keys()


def test_new_test_images_alone_are_extracted_and_retrain_nothing(own_photographs, tmp_path):
    changed, files = own_photographs.copy(tmp_path), tuned_files(own_photographs)
    draw_scenes(SceneSettings(train=40, val=10, test=13), tmp_path / "my d\u00e4ta")
    redraw = "capstudy", "redraw", "knn_grid", "--study", "own"
    assert "The data or an outside system's results have changed" in changed.call(*redraw).stdout

    assert changed.pending(*files).keys() <= {"check_images", "split_images"}
    target = "results/own/features/frozen.test.safetensors"
    changed.snakemake(target)
    packs = tmp_path.glob("results/_features/*/grid-*/pack-*.vectors.safetensors")
    assert sorted(len(read_features(pack)) for pack in packs) == [3, 60]
    images = read_images(changed.results / "data/images.parquet", "test")
    backbone = load_backbone(saved_plan("own", tmp_path / "results").study.backbone)
    direct, _ = extract(backbone, image_paths(tmp_path / "my d\u00e4ta", images), 0, CPU)
    np.testing.assert_allclose(read_features(tmp_path / target), direct, rtol=0.02, atol=1e-4)

    # Another study of some of the same images extracts none.
    changed.write_study({"extends": "own", "split": {"limit": {"train": 20}}}, "second")
    pending = Workspace(tmp_path, "second").pending()
    assert pending["split_features"]
    assert not [rule for rule in pending if rule.startswith("extract_")]


def test_a_faulty_study_stops_before_any_job(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write_study({"extends": "demo", "lstm": {"hiden": 3}})
    finished = workspace.snakemake(check=False)
    assert finished.returncode
    assert "did you mean 'hidden'?" in finished.stdout
    assert "Traceback" not in finished.stdout
    assert not (tmp_path / "results").exists()
