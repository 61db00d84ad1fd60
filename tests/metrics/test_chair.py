import hashlib
import json
import re
import sys

import pytest
from graph import Workspace

import capstudy
from capstudy import InputError, Statistics
from capstudy.data.objects import read_objects
from capstudy.metrics import mentions
from capstudy.metrics.mentions import read_synonyms

SYNONYMS = """person, man, woman, lady, baby, passenger, people
dog, puppy
hot dog
bus
train
chair, seat
toilet
knife
skis, ski
wine glass
cell phone,  phone, iPhone
dining table, table
"""
RESULTS = {1: "Two dogs and a man by a dog.", 2: "A bus, a Puppy and two buses.", 3: "Grass."}
REFERENCES = {1: ["A lady."], 2: ["A street."], 3: ["A lawn."]}
OBJECTS = {1: ["dog"], 2: ["dog"], 3: []}
INSTANCES = {
    "images": [{"id": image} for image in OBJECTS],
    "categories": [{"id": 18, "name": "dog"}, {"id": 6, "name": "bus"}],
    "annotations": [{"image_id": image, "category_id": 18} for image in (1, 1, 2)],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAPSTUDY_CACHE", "cache")
    (tmp_path / "synonyms.txt").write_text(SYNONYMS)
    return tmp_path


def chair(references=REFERENCES, **options):
    options = {"metrics": ["chair"], "synonyms": "synonyms.txt", **options}
    return capstudy.compare({"one": RESULTS}, references, **options).systems["one"]


@pytest.mark.parametrize(
    ("caption", "named"),
    [
        ("Women and LADIES with puppies", ["person", "person", "dog"]),
        ("hot dogs; it is hot, dog's bowl", ["hot dog", "dog"]),
        ("a baby dog and a baby", ["dog", "person"]),
        ("a passenger train on train tracks", ["train"]),
        ("the seat of a toilet, a toilet seat", ["toilet", "toilet"]),
        ("seats at a dining table", ["chair", "dining table"]),
        ("knives, wine glasses and glasses", ["knife", "wine glass"]),
        ("skiing under blue skies, busy bushes", ["skis"]),
        ("an iPhone, a cell phone, dog-like", ["cell phone", "cell phone"]),
    ],
)
def test_mentions(caption, named):
    assert [mention.name for mention in read_synonyms("synonyms.txt").mentions(caption)] == named


def test_scores_and_marks_equal_a_hand_count():
    found = chair(objects=OBJECTS)
    assert found.scores == pytest.approx(
        {"chair_s": 100 / 3, "chair_i": 100 * 2 / 6, "chair_recall": 100}
    )
    assert found.statistics.per_image()["chair_i"] == pytest.approx([0, 200 / 3, 0])
    found.statistics.save("scores.parquet")
    invented = Statistics.load("scores.parquet").invented
    assert invented == [[], [(2, 5, "bus"), (23, 28, "bus")], []]
    assert RESULTS[2][23:28] == "buses"
    # Only the reference names the person.
    assert chair(None, objects=OBJECTS).scores == pytest.approx(
        {"chair_s": 200 / 3, "chair_i": 50, "chair_recall": 100}
    )


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(INSTANCES),
        json.dumps(OBJECTS),
        "Image ID;Object\r\n1;dog\r\n2;dog\r\n3;\r\n",
        "\n".join(
            json.dumps({"image_id": image, "object": names}) for image, names in OBJECTS.items()
        ),
    ],
)
def test_files_of_objects(folder, text):
    (folder / "objects").write_text(text, "utf-8-sig")
    assert read_objects(["objects"]).of(["2", "COCO_val2014_000000000003.jpg"]) == [["dog"], []]


def test_the_command_finds_cocos_instances_and_imports_no_torch(folder):
    files = {"one": RESULTS, "captions_val2014": REFERENCES, "instances_val2014": INSTANCES}
    for name, contents in files.items():
        (folder / f"{name}.json").write_text(json.dumps(contents))
    command = ["score", "one.json", "--references", "captions_val2014.json", "--per-image", "each"]
    command += ["--metrics", "CHAIR,diversity,cider_d", "--synonyms", "synonyms.txt"]
    program = (
        f"import sys; from capstudy.cli.app import app; app({command}, standalone_mode=False);"
        "print('torch' in sys.modules)"
    )
    printed = Workspace(folder).call(sys.executable, "-c", program, merge=False).stdout
    assert re.search(r"CHAIRs +33.3  \(", printed)
    assert printed.endswith("False\n")
    assert (folder / "each").read_text().splitlines()[2].endswith(",bus; bus")
    with pytest.raises(InputError, match="Give --references too"):
        chair(None, objects="instances_val2014.json")


def test_faulty_objects_are_named(folder, caplog):
    (folder / "captions.json").write_text('{"images": [], "annotations": []}')
    faults = {
        "needs the objects in each image": None,
        "does not list image 3": {1: [], 2: []},
        "image 1 must be a list of names": {1: "dog"},
        "synonyms lack the objects 18;": dict.fromkeys(OBJECTS, ("18",)),
        "it lacks 'categories'": "captions.json",
    }
    for message, objects in faults.items():
        with pytest.raises(InputError, match=message):
            chair(objects=objects)
    chair(objects=OBJECTS | {3: ["aeroplane"]})
    assert "lack the objects aeroplane" in caplog.text


def test_a_users_metric_gets_the_objects():
    class Count(capstudy.Metric):
        keys, needs = {"count": "Count"}, {"objects"}

        def statistics(self, captions, images):
            return [len(image.objects) for image in images]

    assert chair(None, objects=OBJECTS, metrics=[Count]).scores == {"count": 200 / 3}


def test_the_synonyms_are_fetched_once_and_checked(folder, monkeypatch, served):
    monkeypatch.setattr(mentions, "ADDRESS", f"{served}/synonyms.txt")
    with pytest.raises(InputError, match=r"does not match(.|\n)*--synonyms"):
        read_synonyms()
    monkeypatch.setattr(mentions, "SHA256", hashlib.sha256(SYNONYMS.encode()).hexdigest())
    fetched = read_synonyms().classes
    (folder / "synonyms.txt").write_text("dog, puppy\ncat, puppy")
    assert read_synonyms().classes == fetched
    with pytest.raises(InputError, match="line 2: 'puppy' already stands for dog"):
        read_synonyms("synonyms.txt")


@pytest.mark.parametrize(
    ("name", "chair_s", "chair_i"),
    [
        ("instructblip_greedy", 58.8, 23.7),
        ("instructblip_beam5", 55.6, 15.8),
        ("llava-1.5_beam5", 48.8, 13.9),
    ],
)
def test_the_published_figures(real_data, name, chair_s, chair_i):
    synonyms = real_data / "chair/synonyms.txt"
    assert hashlib.sha256(synonyms.read_bytes()).hexdigest() == mentions.SHA256
    found = capstudy.score(
        real_data / f"chair/opera_{name}.jsonl",
        metrics=["chair"],
        objects=real_data / "chair/coco2014_chair_objects.json",
        synonyms=synonyms,
    )
    assert found["chair_s"] == pytest.approx(chair_s, abs=1)
    assert found["chair_i"] == pytest.approx(chair_i, abs=0.5)


def test_recall_is_the_share_of_true_objects_that_are_named():
    # Image 1 has a dog and, by its reference, a person. Image 2 has a dog.
    said = {"full": RESULTS, "terse": {1: "A dog and a dog.", 2: "A bus.", 3: "Grass."}}
    options = {"metrics": ["chair"], "synonyms": "synonyms.txt", "objects": OBJECTS}
    recalls = capstudy.compare(said, REFERENCES, **options).scores["chair_recall"]
    assert recalls.tolist() == pytest.approx([100, 100 / 3])
