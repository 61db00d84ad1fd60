"""The files that batch APIs, training tools and annotation tools write."""

import io

import pyarrow as pa
import pytest
from PIL import Image
from scoring_files import SAID, TRUTH, compared, json_lines, save, scores

from capstudy.data.dataset import load_dataset
from capstudy.data.photographs import load_image
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError

THOUGHT = "First I should look at the picture."


def chat(image, text):
    choices = [{"index": 0, "message": {"role": "assistant", "content": text, "refusal": None}}]
    return {"id": "batch_req_1", "custom_id": image, "response": {"body": {"choices": choices}}}


def responses(image, text):
    reasoning = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": THOUGHT}]}
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    return {"custom_id": image, "response": {"body": {"output": [reasoning, message]}}}


def anthropic(image, text):
    parts = [{"type": "text", "text": part} for part in (text[:4], text[4:])]
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": "x"}, *parts]
    return {"custom_id": image, "result": {"type": "succeeded", "message": {"content": content}}}


def gemini(image, text):
    parts = [{"text": THOUGHT, "thought": True}, {"text": text}]
    return {"key": image, "response": {"candidates": [{"content": {"parts": parts}}]}}


@pytest.mark.parametrize(
    ("reader", "answer", "failure"),
    [
        ("openai-batch", chat, {"custom_id": "2", "response": None, "error": {"message": THOUGHT}}),
        ("openai-batch", responses, {"custom_id": "2", "response": {"status_code": 400}}),
        ("anthropic-batch", anthropic, {"custom_id": "2", "result": {"type": "expired"}}),
        ("gemini-batch", gemini, {"key": "2", "error": {"code": 3, "message": THOUGHT}}),
    ],
)
def test_a_batch_is_scored_without_its_reasoning_and_a_failure_is_empty(
    tmp_path, reader, answer, failure
):
    lines = {image: answer(image, text) for image, text in SAID.items()}
    found = compared(save(tmp_path / "file", json_lines(lines.values())), TRUTH)
    assert (found.systems["mine"].scores, found.sources[0].reader) == (scores(), reader)
    failed = save(tmp_path / "file", json_lines((lines | {"2": failure}).values()))
    assert scores(failed) == scores(SAID | {"2": ""})


def test_ms_swift_holds_both_sides(tmp_path):
    rows = [
        {
            "response": SAID[i],
            "labels": TRUTH[i][0],
            "images": [{"bytes": None, "path": f"{i}.jpg"}],
        }
        | {"messages": [{"role": "assistant", "content": SAID[i]}]}
        for i in SAID
    ]
    path = save(tmp_path / "file", json_lines(rows))
    assert scores(path, path) == scores(SAID, {i: TRUTH[i][:1] for i in TRUTH})
    assert scores(path) == scores()


def test_label_studio_without_what_was_skipped_or_chosen(tmp_path):
    def annotation(text, skipped=False):
        choice = {"type": "choices", "value": {"choices": ["the photo is sharp"]}}
        written = {"type": "textarea", "value": {"text": [text]}}
        return {"was_cancelled": skipped, "result": [choice, written]}

    uploads = {i: f"/data/upload/3/5dafd50{i}-{i}.jpg" for i in TRUTH}
    tasks = [
        {"id": 40 + int(i), "data": {"image": uploads[i]}}
        | {"annotations": [*map(annotation, TRUTH[i]), annotation(SAID[i], skipped=True)]}
        for i in TRUTH
    ]
    short = [{"id": 9, "image": uploads[i], "caption": c} for i in TRUTH for c in TRUTH[i]]
    said = {f"photos/{i}.jpg": text for i, text in SAID.items()}
    for export in (tasks, short):
        assert scores(said, save(tmp_path / "file", export)) == scores()


@pytest.mark.parametrize(
    "document",
    [
        [{image: text} for image, text in SAID.items()],
        {"test": SAID},
        {"run": {"seed": 1, "out": [{"image_id": i, "said": text} for i, text in SAID.items()]}},
        [[{"image_id": i, "caption": text}] for i, text in SAID.items()],
        [{"batch": i, "items": [{"image_id": i, "caption": text}]} for i, text in SAID.items()],
        {f"part{i}": [{"image_id": i, "caption": text}] for i, text in SAID.items()},
    ],
)
def test_records_are_found_however_a_script_has_nested_them(tmp_path, document):
    assert scores(save(tmp_path / "file", document)) == scores()


def picture(number, kind="PNG"):
    data = io.BytesIO()
    Image.effect_noise((32, 24), 20 + number).convert("RGB").save(data, kind)
    return data.getvalue()


def study_of(folder):
    return load_dataset(DataSettings(name="mine", path=str(folder)), SplitSettings())


def test_a_study_reads_a_data_set_that_was_saved_to_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "set/dataset_dict.json", {"splits": ["train", "validation", "test"]})
    for at, split in enumerate(["train", "validation", "test"]):
        image = {"bytes": picture(at), "path": f"{split}.png"}
        table = pa.table({"image": [image], "caption": [[f"the {split} one", "a photograph"]]})
        save(tmp_path / f"set/{split}/state.json", {"_fingerprint": "a", "_split": split})
        for name in ("data-00000-of-00001.arrow", "cache-0a1b.arrow"):
            with pa.ipc.new_stream(tmp_path / "set" / split / name, table.schema) as writer:
                writer.write_table(table)
    dataset = study_of(tmp_path / "set")
    images = dataset.images.set_index("split")
    assert images["image_id"].to_dict() == {
        "train": "train.png",
        "val": "validation.png",
        "test": "test.png",
    }
    assert load_image(dataset.root / images["path"]["val"]).size == (32, 24)
    assert len(dataset.captions) == 6


@pytest.mark.parametrize("name", ["descriptions.jsonlines", "captions.out"])
def test_json_lines_are_found_under_any_suffix_beside_heic_photographs(tmp_path, name):
    records = [{"image_file": f"{n}.HEIC", "description": f"a scene of {n}"} for n in range(10)]
    save(tmp_path / name, json_lines(records))
    for number in range(10):
        save(tmp_path / f"{number}.HEIC", picture(number, "HEIF"))
    dataset = study_of(tmp_path)
    assert len(dataset.images) == 10
    assert load_image(tmp_path / "3.HEIC").size == (32, 24)


def test_a_heic_photograph_is_turned_upright_once(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (64, 32), "red").save(tmp_path / "a.heic", exif=exif.tobytes())
    assert load_image(tmp_path / "a.heic").size == (32, 64)


@pytest.mark.parametrize("readable", [0, 5])
def test_files_that_are_passed_over_for_their_suffix_are_not_called_missing(tmp_path, readable):
    names = [f"{n}.png" if n < readable else f"{n}.CR2" for n in range(10)]
    save(tmp_path / "captions.json", {name: f"a scene of {name[0]}" for name in names})
    for number, name in enumerate(names):
        save(tmp_path / name, picture(number))
    with pytest.raises(InputError, match=r"passed over for their suffix.*\d\.CR2") as raised:
        study_of(tmp_path)
    assert "are missing" not in str(raised.value)
