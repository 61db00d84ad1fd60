import csv
import io
import json
import sys

import pytest
from graph import Workspace
from toolkit import official_scores
from typesetting import typeset

REFERENCES = [
    ["a dog runs on the grass", "a brown dog"],
    ["a cat sleeps on a sofa"],
    ["two men ride bikes"],
]
GOOD = ["a dog runs on the grass", "a cat sleeps on a bed", "two men ride horses"]


@pytest.fixture
def score(tmp_path):
    def results(name, captions, ids=(1, 2, 3)):
        entries = [{"image_id": i, "caption": c} for i, c in zip(ids, captions, strict=False)]
        (tmp_path / name).write_text(json.dumps(entries))

    rows = [f"{image};{text}" for image, group in enumerate(REFERENCES, 1) for text in group]
    (tmp_path / "refs.csv").write_text("\r\n".join(["Image ID;Caption", *rows]), "utf-16")
    results("good.json", GOOD)
    results("=poor_50%.json", ["a dog", "a dog", "."])
    results("one.json", GOOD[:1])
    results("stray.json", GOOD, (1, 2, 9))
    results("twice.json", GOOD, (1, 2, "2"))

    def run(*arguments, check=True):
        command = ["capstudy", "score", *arguments, "--references", "refs.csv"]
        return Workspace(tmp_path).call(*command, check=check, merge=False)

    return run


def test_json_has_the_toolkits_scores_and_all_that_was_asked(score, tmp_path):
    options = ["--baseline", "good.json", "--training", "refs.csv", "--per-image", "each.csv"]
    finished = score("good.json", "=poor_50%.json", "--format", "json", *options)
    printed = json.loads(finished.stdout)
    good, poor = printed["systems"]
    ((corpus, each),) = official_scores("cider_d", REFERENCES, GOOD).values()
    assert (good["name"], good["scores"]["cider_d"]) == ("good", pytest.approx(100 * corpus))
    assert poor["against_baseline"]["cider_d"]["delta"] == pytest.approx(
        poor["scores"]["cider_d"] - 100 * corpus
    )
    assert (good["seen_in_training"], poor["unique"]) == pytest.approx((100 / 3, 200 / 3))
    assert "references:1-2" in printed["signature"]
    assert "captions with no words score 0 (1): 3" in finished.stderr
    rows = list(csv.DictReader((tmp_path / "each.csv").open()))
    assert [float(row["cider_d"]) for row in rows[:3]] == pytest.approx(100 * each)


def test_columns_are_chosen_and_the_output_says_how_files_were_read(score, tmp_path):
    rows = [f"{n},{REFERENCES[n - 1][0]},{text}" for n, text in enumerate(GOOD, 1)]
    (tmp_path / "both.csv").write_text("\n".join(["id,caption,prediction", *rows]))
    assert "caption=prediction in --results-columns" in score("both.csv", check=False).stderr
    options = ["--results-columns", "caption=prediction", "--references-columns", "caption=Caption"]
    printed = score("both.csv", *options, "--metrics", "bleu").stdout
    assert "both.csv: reader table, columns image_id=id,caption=prediction; 3 images" in printed
    options = ["--columns", "caption=prediction", "--metrics", "bleu", "--format", "json"]
    printed = json.loads(score("both.csv", "good.json", *options).stdout)
    assert printed["systems"][0]["scores"] == printed["systems"][1]["scores"]
    assert [source["captions"] for source in printed["inputs"]] == [3, 3, 4]


def test_a_systems_name_stays_text(score, tmp_path):
    arguments = ["good.json", "=poor_50%.json", "--baseline", "good", "--format"]
    rows = list(csv.DictReader(io.StringIO(score(*arguments, "csv").stdout)))
    assert [row["system"] for row in rows] == ["good", "'=poor_50%"]
    assert float(rows[1]["bleu_4_delta"]) < 0
    assert "=poor" in typeset([score(*arguments, "latex").stdout], tmp_path)


def test_systems_are_scored_on_the_images_that_all_have(score):
    printed = score("good.json", "one.json", "--shared-images").stdout
    assert "Scored on 1 of the references' 3 images" in printed
    assert "cider_d was not computed: with one image" in printed
    assert "CIDEr-D" in score("one.json", "--corpus", "refs.csv").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stray.json"], "images with no references (1 of 3): 9"),
        (["twice.json"], "more than one caption for 2"),
        (["absent.json"], "absent.json"),
        (["good.json", "--metrics", "blue"], "There is no metric 'blue'"),
        (["good.json", "--per-image", "good.json"], "would overwrite"),
    ],
)
def test_faults_are_a_line_or_two(score, arguments, message):
    finished = score(*arguments, check=False)
    assert finished.returncode == 1
    assert message in finished.stderr
    assert len(finished.stderr.splitlines()) <= 2


def test_scoring_imports_nothing_heavy(score, tmp_path):
    command = [
        "-X",
        "importtime",
        "-c",
        "from capstudy.cli.app import main; main()",
        "score",
        "good.json",
    ]
    (tmp_path / "refs.json").write_text(json.dumps(dict(enumerate(REFERENCES, 1))))
    log = Workspace(tmp_path).call(sys.executable, *command, "--references", "refs.json").stdout
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "pandas", "matplotlib"}
