"""By default, scoring gives the right score or refuses, and names the way on."""

import json
import random

import pytest
from graph import Workspace
from scoring_files import SAID, TRUTH, compared, save, scores
from toolkit import official_scores

import capstudy
from capstudy import InputError

THINKING = {
    image: f"The subject first.\n</think>\n{text}<|im_end|>" for image, text in SAID.items()
}


def test_wrapping_is_removed_and_each_output_says_so(tmp_path):
    results, references = save(tmp_path / "a.json", THINKING), save(tmp_path / "r.json", TRUTH)
    assert scores(results, references) == scores(THINKING) == scores()
    command = "capstudy", "score", results, "--references", references, "--format"
    for form in ("table", "csv", "latex"):
        printed = Workspace(tmp_path).call(*command, form).stdout
        assert "Removed reasoning from 3 of 3 captions." in printed
        assert "cleaned:reasoning=3,tokens=3" in printed
    printed = json.loads(Workspace(tmp_path).call(*command, "json", merge=False).stdout)
    assert printed["systems"][0]["cleaned"] == {"reasoning": 3, "tokens": 3}
    assert "cleaned" not in compared(SAID, TRUTH).signature


def test_as_is_gives_the_toolkits_score():
    marked = {image: f"startseq {text} endseq" for image, text in SAID.items()}
    references = [list(map(capstudy.tokenize, texts)) for texts in TRUTH.values()]
    expected = 100 * official_scores("cider_d", references, list(marked.values()))["cider_d"][0]
    comparison = compared(marked, TRUTH, as_is=True)
    assert comparison.systems["mine"].scores["cider_d"] == pytest.approx(expected)
    assert expected < scores()["cider_d"]
    assert "|cleaned:no|" in comparison.signature


def test_failures_are_counted_and_scored_as_empty():
    failed = SAID | {"1": "Error code: 429 - slow down", "2": "I'm sorry, I can't help with that."}
    system = compared(failed, TRUTH).systems["mine"]
    assert system.cleaned == {"refused": 1, "failed": 1}
    assert system.scores == scores(SAID | {"1": "", "2": ""})


@pytest.mark.parametrize(
    ("case", "key", "right"),
    [
        ("echoed-prompt", "cider_d", 248.6),
        ("fenced-json", "cider_d", 248.6),
        ("reasoning-markers", "cider_d", 248.6),
        ("failures-as-captions", "bleu_1", 54.9),
    ],
)
def test_files_as_models_leave_them(real_data, case, key, right):
    folder = real_data / "faults-2" / case
    (results,), (references,) = folder.glob("a.results.*"), folder.glob("a.references.*")
    assert round(scores(results, references)[key], 1) == right


def test_chinese_needs_its_language():
    said = {1: "一只狗在草地上跑", 2: "女孩在海边玩耍"}
    truth = {1: ["一只小狗在草地上奔跑"], 2: ["一个女孩在海边玩"]}
    with pytest.raises(InputError, match="--language"):
        scores(said, truth)
    assert scores(said, truth, language="zh")["bleu_1"] > 50


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1256", "كلب يجري في الحديقة"),
        ("cp1251", "Собака бежит по траве"),
        ("gbk", "一只狗在草地上跑"),
    ],
)
@pytest.mark.parametrize("images", [3, 3000])
def test_a_file_in_another_scripts_code_page_is_refused(tmp_path, encoding, text, images):
    records = [{"image_id": image, "caption": text} for image in range(images)]
    data = json.dumps(records, ensure_ascii=False, indent=2).encode(encoding)
    with pytest.raises(InputError, match="save the file as UTF-8"):
        scores({1: "a dog"}, save(tmp_path / "r.json", data))


def test_one_list_of_references_that_is_cut_short_is_refused(tmp_path):
    rows = [f"{image}\t{texts!r}" for image, texts in TRUTH.items()]
    file = save(tmp_path / "r.tsv", "\n".join(["image_id\tcaptions", rows[0][:50], *rows[1:]]))
    with pytest.raises(InputError, match=r"line 2: .* printed list .* write it out in full"):
        scores(SAID, file)


def test_results_that_are_their_own_references_are_refused(tmp_path):
    file = save(tmp_path / "a.json", {image: texts[0] for image, texts in TRUTH.items()})
    with pytest.raises(InputError, match=r"true captions .* own file, or .* --as-is"):
        scores(file)
    assert scores(file, as_is=True)["bleu_1"] == pytest.approx(100)


def test_references_with_a_models_markers_are_refused():
    marked = {image: [f"<start> {text} <end>" for text in texts] for image, texts in TRUTH.items()}
    with pytest.raises(InputError, match=r"The references: .*\(<start>, <end>\)"):
        scores(SAID, marked)


def test_no_system_loses_over_a_tenth_of_its_images_unasked():
    words = random.Random(0).choices(["dog", "cat", "runs", "sits", "a", "red"], k=24)
    truth = {image: [" ".join(words[image : image + 4])] for image in range(20)}
    whole = dict.fromkeys(truth, "a dog runs")

    def compare(images, **options):
        systems = {"whole": whole, "crashed": dict(list(whole.items())[:images])}
        return capstudy.compare(systems, truth, metrics=["bleu"], resamples=0, **options)

    assert len(compare(18).image_ids) == 18
    with pytest.raises(InputError, match=r"(?s)only 17 .* --shared-images.* one file at a time"):
        compare(17)
    assert len(compare(17, shared_images=True).image_ids) == 17


def test_a_share_of_the_images_has_an_interval_where_all_go_one_way():
    truth = {image: [f"a dog {image}"] for image in range(40)}
    said = {image: f"a cat {image}" for image in truth}
    system = capstudy.compare({"a": said}, truth, metrics=["diversity"], training=truth).systems[
        "a"
    ]
    low, high = system.intervals["novel_captions"]
    # Clopper and Pearson's exact bound for 40 of 40 is 91.2.
    assert (system.scores["novel_captions"], high) == (100, 100)
    assert 88 < low < 91.2
