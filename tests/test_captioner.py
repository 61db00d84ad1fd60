import json
import shutil

import pytest
from PIL import Image

import capstudy
from capstudy.data.stored import image_paths, read_images
from capstudy.study.run import saved_plan


@pytest.fixture(scope="module")
def photographs(finished_study):
    """The test split's, by id."""
    root = (
        finished_study.folder / saved_plan("tiny", finished_study.folder / "results").manifest.root
    )
    images = read_images(finished_study.results / "data/images.parquet", "test")
    return dict(zip(images["image_id"], image_paths(root, images), strict=True))


@pytest.fixture
def folder(photographs, tmp_path):
    """One photograph of the study's, under another name, and one that is new."""
    (tmp_path / "my ph\u00f6tos/trip").mkdir(parents=True)
    shutil.copy(next(iter(photographs.values())), tmp_path / "my ph\u00f6tos/a.PNG")
    Image.new("L", (300, 20)).save(tmp_path / "my ph\u00f6tos/trip/b.jpg")
    (tmp_path / "my ph\u00f6tos/.DS_Store").write_text("")
    return tmp_path / "my ph\u00f6tos"


def stored(study, system):
    entries = json.loads((study.results / f"captions/{system}.test.json").read_text())
    return {str(entry["image_id"]): entry["caption"] for entry in entries}


def captioner(study, system=None):
    return capstudy.Captioner("tiny", system, results=study.folder / "results", device="cpu")


@pytest.mark.parametrize(
    "system",
    [
        "1nn", "knn", "mrnn", "d-lstm", "d-me+dmsm+mrnn", "lstm-a3", "lstm-a3-self-critical",
        "soft-attention", "hard-attention", "semantic-attention", "sentence-condition",
    ],
)  # fmt: skip
def test_a_test_photograph_gets_the_studys_own_caption(finished_study, photographs, system):
    found = captioner(finished_study, system).caption(reversed(photographs.values()))
    assert {caption.image_id: caption.text for caption in found} == stored(finished_study, system)


def test_the_command_in_each_format(finished_study, folder):
    def said(*options):
        command = "capstudy", "caption", folder, "--study", "tiny", *options
        return finished_study.call(*command, merge=False).stdout

    image_id, expected = next(iter(stored(finished_study, "lstm-a3").items()))
    lines = [line.split("\t") for line in said().splitlines()]
    assert [path for path, _ in lines] == [str(folder / "a.PNG"), str(folder / "trip/b.jpg")]
    assert lines[0][1] == expected
    results = json.loads(said("--format", "coco"))
    assert [entry["image_id"] for entry in results] == [image_id, "b.jpg"]
    first, _ = json.loads(said("--format", "json", "--words"))["captions"]
    chances = list(first["words"].values())
    assert (first["caption"], len(chances), chances) == (expected, 10, sorted(chances)[::-1])


def test_an_unreadable_photograph_is_named_or_skipped(finished_study, folder):
    (folder / "cut.jpg").write_bytes((folder / "trip/b.jpg").read_bytes()[:200])
    with pytest.raises(capstudy.InputError, match=r"Cannot read .*cut\.jpg"):
        captioner(finished_study).caption(folder)
    found = captioner(finished_study).caption(folder, skip_unreadable=True)
    assert [caption.photograph.name for caption in found] == ["a.PNG", "b.jpg"]


def test_an_oracle_and_an_untrained_system_are_refused(tiny_study):
    with pytest.raises(capstudy.InputError, match="need only a photograph"):
        captioner(tiny_study, "lstm-a-oracle")
    shutil.rmtree(tiny_study.results / "models/dmsm")
    with pytest.raises(capstudy.InputError, match=r"models/dmsm/model\.safetensors is missing"):
        captioner(tiny_study, "d-me+dmsm")
