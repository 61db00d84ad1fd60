"""Under the default settings, a study gives no wrong number and sends nothing away unasked.

These tests start from the small working folder of release 0.2.0, which has real image files.
"""

import csv
import json
import shutil

import numpy as np
import pytest
import torch
from graph import Workspace
from PIL import Image
from release.released import FIXTURE, planned_outputs, printed, read_json, snakemake, unpack

import capstudy
from capstudy.data.lengths import fitting_length
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.extraction import extract
from capstudy.features.stored import read_features
from capstudy.migrate import open_plan
from capstudy.store.paths import BackbonePaths
from capstudy.store.records import write_record
from capstudy.training.stored import PRECISION

PAINTED = "results/album/captions/painter.test.json"


@pytest.fixture
def album(tmp_path):
    return unpack(FIXTURE / "0.2.0/album.tar.xz", tmp_path, "album")


def new_study(album, **settings):
    """A study of the same images, with none of the album's models or judging."""
    nothing = {"sweeps": [], "human": {"rounds": {"devlin": None}}, "systems": ["knn"]}
    album.write_study({"extends": "album", **nothing, **settings}, "new")
    return Workspace(album.folder, "new")


def captions(path):
    return [entry["caption"] for entry in read_json(path)]


def test_an_edit_to_an_imported_module_or_a_named_file_runs_the_system_again(album):
    assert "Nothing to be done" in snakemake(album, PAINTED)
    phrases, palette = album.folder / "phrases.json", album.folder / "palette.py"
    phrases.write_text(phrases.read_text().replace("wall", "door"))
    assert "stale" in printed(album, "status").partition("painter:")[2].splitlines()[0]
    new = new_study(album, systems=["painter"])
    snakemake(new, "results/new/captions/painter.test.json")
    snakemake(album, PAINTED)
    for study in (album, new):
        assert all(
            "door" in text for text in captions(study.results / "captions/painter.test.json")
        )

    palette.write_text(palette.read_text().replace("means.index(max(means))", "0"))
    snakemake(album, PAINTED)
    assert set(captions(album.folder / PAINTED)) == {"a red pattern on a door"}
    # The metric's module imports the palette too.
    scores = "results/album/scores/knn.test.parquet"
    assert scores in planned_outputs(snakemake(album, scores, "--dry-run"))


def test_a_renamed_folder_is_read_and_written_under_its_new_name(album):
    theirs = shutil.copytree(album.results, album.results.with_name("theirs"))
    shutil.copyfile(theirs / "scores/painter.test.parquet", theirs / "scores/knn.test.parquet")
    (theirs / "keys/scores/knn.test.parquet.json").unlink()
    ours = album.table("scores")

    said = album.call("capstudy", "redraw", "scores", "--study", "theirs").stdout
    knn = Workspace(album.folder, "theirs").table("scores")[0]
    assert (knn["study"], knn["cider_d"]) == ("theirs", ours[2]["cider_d"])
    assert album.table("scores") == ours
    assert "judgments/album" in said
    table = album.call("capstudy", "paper", "table", "--study", "theirs", "--system", "knn").stdout
    assert f"{float(ours[2]['cider_d']):.1f}" in table
    assert f"{float(ours[0]['cider_d']):.1f}" not in table

    album.write_study({"extends": "album"}, "theirs")
    for refused in (
        Workspace(album.folder, "theirs").snakemake(check=False),
        album.call("capstudy", "judge", "status", "--study", "theirs", check=False),
    ):
        assert refused.returncode
        assert "Put them in judgments/theirs" in refused.stdout


@pytest.mark.parametrize("systems", [["served", "knn"], ["served"]])
def test_a_photograph_goes_to_an_endpoint_only_if_that_is_named(album, systems):
    plan = read_json(album.results / "plan.json")
    plan["study"] |= {"systems": systems, "sweeps": []}
    (album.results / "plan.json").write_text(json.dumps(plan))
    if "knn" in systems:
        assert capstudy.Captioner("album", results=album.results.parent).system == "knn"
    else:
        with pytest.raises(capstudy.InputError, match="name one: --system served"):
            capstudy.Captioner("album", results=album.results.parent)


def test_an_outside_file_is_cleaned_and_its_row_says_so(album):
    results = read_json(album.results / "captions/served.test.json")
    wrapped = [entry | {"caption": f"<answer>{entry['caption']}</answer>"} for entry in results]
    (album.folder / "wrapped.json").write_text(json.dumps(wrapped))
    entry = {"results": "wrapped.json", "trained_on": "other-data"}
    new = new_study(album, outside=[{"name": "a", **entry}, {"name": "b", "as_is": True, **entry}])
    snakemake(new, "scores")
    _, cleaned, as_is = new.table("scores")
    assert cleaned["cider_d"] == album.table("scores")[3]["cider_d"] != as_is["cider_d"]
    assert "Removed answer tags from 20 of 20 captions." in cleaned["notes"]
    assert "Removed" not in as_is["notes"]
    signature = capstudy.Statistics.load(new.results / "scores/a.test.parquet").signature
    assert "|cleaned:tags=20|" in signature


def test_a_users_system_is_cleaned_too(album):
    phrases = album.folder / "phrases.json"
    shutil.copyfile(phrases, album.folder / "ended.json")
    (album.folder / "ended.json").write_text(phrases.read_text().replace("wall", "wall </s>"))
    new = new_study(album, systems=["painter"], variants={"painter": {"phrases": "ended.json"}})
    snakemake(new, "scores")
    (row,) = new.table("scores")
    assert row["cider_d"] == album.table("scores")[2]["cider_d"]
    assert "Removed special tokens from 20 of 20 captions." in row["notes"]


def test_the_tables_of_a_users_split_count_its_twins(album):
    shutil.copyfile(album.folder / "album/00.png", album.folder / "album/79.png")
    for split, numbers in {"val": range(60, 70), "test": range(70, 80)}.items():
        (album.folder / f"{split}.lst").write_text("\n".join(f"{n}.png" for n in numbers))
    new = new_study(album, split={"method": "lists", "val": "val.lst", "test": "test.lst"})
    snakemake(new, "scores")
    assert "1 of 10 test images have a twin in training" in new.table("scores")[0]["labels"]


@pytest.mark.parametrize(
    ("lengths", "longest"), [([10] * 91 + [50] * 9, 20), ([45] * 100, 50), (range(1, 101), 100)]
)
def test_the_longest_caption_is_20_words_unless_the_training_captions_are_long(lengths, longest):
    assert fitting_length(lengths) == longest


def test_long_training_captions_are_not_cut_off_unless_the_study_says_so(album):
    text = " ".join(f"w{number}" for number in range(45))
    with (album.folder / "album/captions.csv").open("w", newline="") as file:
        rows = [(f"{number:02d}.png", text) for number in range(80)]
        csv.writer(file).writerows([("image", "caption"), *rows])
    variants = {"short": {"system": "mrnn", "search": {"max_length": 20}}}
    mrnn = {"hidden": 64, "input_dropout": 0, "output_dropout": 0}
    new = new_study(album, systems=["mrnn", "short"], variants=variants, mrnn=mrnn)
    snakemake(new, "scores")
    assert set(captions(new.results / "captions/mrnn.test.json")) == {text}
    whole, short = new.table("scores")
    assert "cut off" not in whole["notes"]
    assert "20 of 20 captions were cut off at max_length, 20." in short["notes"]
    assert "stale" not in new.call("capstudy", "redraw", "scores", "--study", "new").stdout


def test_new_images_get_the_precision_of_the_features_that_are_stored(album, monkeypatch):
    monkeypatch.chdir(album.folder)
    plan, cpu = open_plan("album"), torch.device("cpu")
    stored, backbone = BackbonePaths(plan.extractions["frozen"].key), plan.study.backbone
    files, vectors = plan.images("test").files, {}
    for bfloat16 in (True, False):
        shutil.rmtree(stored.folder)
        shutil.rmtree("results/new", ignore_errors=True)
        write_record(stored.precision(), {"bfloat16": bfloat16}, PRECISION)
        snakemake(new_study(album), target := "results/new/features/frozen.test.safetensors")
        vectors[bfloat16] = np.array(read_features(target))
    local = [album.folder / "album" / file.name for file in files]
    exact, _ = extract(load_backbone(backbone), local, 0, cpu, bfloat16=False)
    assert abs(vectors[False] - exact).max() < 1e-5 < abs(vectors[True] - exact).max()


def test_features_are_not_stored_of_a_photograph_that_changed_during_the_run(album):
    shutil.rmtree(next(album.folder.glob("results/_features/small-*")))
    with (album.folder / "Snakefile").open("a") as snakefile:
        snakefile.write('\n\nonstart:\n    shell("cp album/01.png album/00.png")\n')
    options = "--cores", "1", "--config", "studies=new"
    target = "results/new/features/frozen.test.safetensors"
    stopped = new_study(album).call("snakemake", target, *options, check=False)
    assert "00.png has changed since the study was planned" in stopped.stdout
    assert not list(album.folder.glob("results/_features/small-*/*/pack-*"))


def test_a_test_image_that_is_mostly_missing_stops_the_study_or_is_listed(album):
    name = read_json(album.folder / PAINTED)[0]["image_id"]
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), dtype=np.uint8)
    Image.fromarray(noise).save(file := album.folder / "album" / name, "JPEG")
    file.write_bytes(file.read_bytes()[:900])
    stopped = new_study(album).snakemake("scores", check=False)
    assert f"1 photographs cannot be read: {name}" in stopped.stdout
    new = new_study(album, data={"skip_unreadable": True})
    new.snakemake("results/new/data/problems.csv")
    assert "most of the picture is missing" in new.table("problems", "data")[0]["detail"]


def test_each_row_of_the_reports_downloads_says_whose_it_is(finished_study):
    whose = {}
    for file in finished_study.results.glob("report/files/tables/*.csv"):
        ours = {row.get("system") for row in finished_study.table(file.stem)}
        for row in finished_study.table(file.stem, "report/files/tables"):
            whose[file.stem, row.get("system")] = row["study"]
            assert (row["study"] == "tiny") == (row.get("system") in ours), (file.stem, row)
    assert whose["attribute_models", "nic"].startswith("Yao et al.")
