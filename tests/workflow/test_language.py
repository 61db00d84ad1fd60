"""A tiny Chinese study, from its files to its scores and captions."""

import csv
import json
import re
from pathlib import Path

import pytest
import yaml
from graph import Workspace

from capstudy import Captioner, score
from capstudy.data.scenes import draw_scenes
from capstudy.data.settings import SceneSettings

WORDS = {
    "red": "红色", "green": "绿色", "blue": "蓝色", "yellow": "黄色", "circle": "圆形",
    "square": "方形", "triangle": "三角形", "cross": "十字", "a": "一个", "and": "和",
    "above": "在上面", "below": "在下面", "left": "左边", "right": "右边", "is": "是",
}  # fmt: skip
SYSTEMS = ["knn", "d-me", "semantic-attention"]


def chinese_study(folder, **data):
    """The demo's scenes, with their captions put into Chinese word by word."""
    draw_scenes(SceneSettings(train=60, val=12, test=12), folder / "data")
    file = folder / "data/captions.csv"
    header, *rows = csv.reader(file.read_text().splitlines())
    for row in rows:
        row[1] = "".join(WORDS.get(word, "") for word in re.findall(r"\w+", row[1].lower())) + "。"
    file.write_text("\n".join(map(",".join, [header, *rows])), encoding="utf-8")
    settings = yaml.safe_load((Path(__file__).parents[1] / "tiny.yaml").read_text())
    settings["data"] = {"name": "shapes", "scenes": None, "path": str(folder / "data"), **data}
    workspace = Workspace(folder, "chinese")
    workspace.write_study(settings | {"systems": SYSTEMS, "variants": {}})
    workspace.change_study(beam_sweep={"systems": []}, evaluation={"spice": True})
    return workspace


@pytest.mark.parametrize("data", [{}, {"language": "cn"}])
def test_captions_that_the_tokenizer_would_spoil_are_refused_before_any_job(tmp_path, data):
    study = chinese_study(tmp_path, **data)
    finished = study.snakemake(check=False)
    assert finished.returncode
    assert "data.language" in finished.stdout
    assert "Traceback" not in finished.stdout
    assert not (study.results / "data").exists()


def test_a_study_trains_scores_and_writes_in_its_language(tmp_path):
    study = chinese_study(tmp_path, language="zh", function_words=["一个", "和"])
    study.snakemake("scores", "repetition", "language_errors")
    results, rows = study.results, {row["system"]: row for row in study.table("scores")}

    words = json.loads(next(results.rglob("vocabulary.json")).read_text())["words"]
    assert {"圆", "形", "红"} <= set(words) <= set("".join(WORDS.values()))
    for system in SYSTEMS:
        file = results / f"captions/{system}.test.json"
        captions = {entry["image_id"]: entry["caption"] for entry in json.loads(file.read_text())}
        assert not any(" " in caption for caption in captions.values())
        expected = score(captions, tmp_path / "data/captions.csv", language="zh")
        assert expected["bleu_1"] > 10
        for key in ("bleu_4", "cider_d", "chrf"):
            assert float(rows[system][key]) == pytest.approx(expected[key])
        assert rows[system]["meteor"] == rows[system]["spice"] == ""
        assert "English alone" in rows[system]["notes"]

    seen = {row["system"]: row["seen_in_training"] for row in study.table("repetition")}
    assert float(seen["knn"]) == 100
    assert "English alone" in study.table("language_errors")[0]["notes"]

    image = tmp_path / "data/images/scene-test-0000.png"
    for system in ("d-me", "semantic-attention"):
        captioner = Captioner("chinese", system, results=tmp_path / "results")
        (caption,) = captioner.caption(image, words=True)
        stored = json.loads((results / f"captions/{system}.test.json").read_text())
        assert caption.text == stored[0]["caption"]
        assert len(caption.words) == 10
        assert not set("一个和") & set(caption.words)
