import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
import torch
from samples import NOT_IN_THE_DEMO

from capstudy.data.results import read_results
from capstudy.data.stored import image_paths, read_images
from capstudy.errors import InputError
from capstudy.features.new_images import NewImages
from capstudy.study.coco_server import read_figures
from capstudy.study.run import saved_plan
from capstudy.systems.catalogue import BUILT_IN


def photographs_of_test(workspace):
    images = read_images(workspace.results / "data/images.parquet", "test")
    root = workspace.folder / saved_plan("tiny", workspace.folder / "results").manifest.root
    return dict(zip(images["image_id"], image_paths(root, images), strict=True))


@pytest.mark.parametrize("system", sorted({*BUILT_IN} - {"lstm-a-oracle", *NOT_IN_THE_DEMO}))
def test_from_photographs_and_its_declared_files_a_system_gives_the_studys_captions(
    finished_study, tmp_path, system
):
    (tmp_path / "tiny").mkdir()
    shutil.copy(finished_study.results / "plan.json", tmp_path / "tiny")
    plan = saved_plan("tiny", tmp_path)
    for file in map(Path, plan.systems[system].dependencies()):
        file.parent.mkdir(parents=True, exist_ok=True)
        source = finished_study.results / file.relative_to(plan.paths.folder)
        for stored_file in source.parent.glob(f"{source.stem}.*"):
            shutil.copy(stored_file, file.parent)
    torch.set_num_threads(1)
    images = NewImages(
        plan.study, plan.paths, photographs_of_test(finished_study), "cpu", plan.backbone_keys
    )
    found = dict(zip(images.ids, plan.systems[system].caption(images, "cpu"), strict=True))
    assert found == read_results(finished_study.results / f"captions/{system}.test.json")


def test_the_entry_and_the_servers_figures(tiny_study):
    folders = {part: tiny_study.folder / part for part in ("val2014", "test2014")}
    for number, path in enumerate(photographs_of_test(tiny_study).values(), 1):
        part = "val2014" if number <= 12 else "test2014"
        folders[part].mkdir(exist_ok=True)
        shutil.copy(path, folders[part] / f"COCO_{part}_{number:012}.png")
    tiny_study.change_study(
        submission={"system": "lstm-a3", **{part: str(folder) for part, folder in folders.items()}}
    )
    assert "wants all 40,504" in tiny_study.snakemake("submission", check=False).stdout

    tiny_study.change_study(submission={"stand_in": True})
    tiny_study.snakemake("submission")
    assert "stand-in photographs" in tiny_study.table("submission")[0]["notes"]
    with ZipFile(tiny_study.results / "submission/results.zip") as archive:
        files = {name: json.loads(archive.read(name)) for name in archive.namelist()}
    assert {name: [entry["image_id"] for entry in entries] for name, entries in files.items()} == {
        "captions_val2014_capstudy_results.json": list(range(1, 13)),
        "captions_test2014_capstudy_results.json": list(range(13, 21)),
    }

    (tiny_study.folder / "submissions/tiny").mkdir(parents=True)
    (tiny_study.folder / "submissions/tiny/scores.csv").write_text(
        "References;Bleu_4;CIDEr\nc5;0,25;1,5\nC40;0,5;"
    )
    tiny_study.snakemake("submission")
    rows = [
        (row["references"], row["bleu_4"], row["cider_d"]) for row in tiny_study.table("submission")
    ]
    assert rows == [("c5", "25.0", "150.0"), ("c40", "50.0", "")]


def test_figures_in_points_stay_so_and_a_slip_is_named(tmp_path):
    (tmp_path / "scores.csv").write_text("references,BLEU-4,CIDEr-D\nc5,34.3,104.9")
    assert read_figures(tmp_path / "scores.csv") == {"c5": {"bleu_4": 34.3, "cider_d": 104.9}}
    (tmp_path / "scores.csv").write_text("references,BLEU-4\nc5,3a.3")
    with pytest.raises(InputError, match=r"line 2: '3a\.3' is not a score"):
        read_figures(tmp_path / "scores.csv")
