"""Each layout, with the keys that its source or manual gives, as `score` and a study read it."""

import io
import json
import os
import re

import pandas as pd
import pytest
from scoring_files import PAIRS, SAID, TRUTH, compared, json_lines, save, scores

from capstudy.data.dataset import load_dataset
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError


def coco(image=(), annotation=()):
    return {
        "images": [{"id": int(i), "file_name": f"shot-{i}.jpg", **dict(image)} for i in TRUTH],
        "annotations": [
            {"id": n, "image_id": int(i), "caption": text, **dict(annotation)}
            for n, (i, text) in enumerate(PAIRS)
        ],
    }


def turns(*texts, speaker="from", said="value", model="gpt"):
    return [
        {speaker: who, said: words}
        for text in texts
        for who, words in [("human", "<image>\nWhat is this?"), (model, text)]
    ]


def workbook(frame):
    data = io.BytesIO()
    frame.to_excel(data, index=False)
    return data.getvalue()


FRAME = pd.DataFrame(PAIRS, columns=["image_id", "caption"])
HARNESS = pd.DataFrame(
    {
        "index": map(int, SAID),
        "question": "Describe the image.",
        "answer": map(str, TRUTH.values()),
        "prediction": SAID.values(),
    }
)
SAMPLES = [
    {
        "doc_id": row,
        "doc": {"id": 900 + row},
        "target": str(TRUTH[i]),
        "filtered_resps": [SAID[i]],
        "coco_CIDEr": {"answer": TRUTH[i], "pred": SAID[i], "image_id": int(i), "id": 900 + row},
    }
    for row, i in enumerate(TRUTH)
]
XM3600 = json_lines(
    {"image/key": i, "image/locale": "de"}
    | {
        "de": {"caption": ["Ein Bild von etwas"], "caption/tokenized": ["Ein Bild von etwas"]},
        "en": {"caption": captions},
    }
    for i, captions in TRUTH.items()
)
TEXTCAPS = [
    {"image_id": i, "image_path": f"train/{i}.jpg", "image_name": i, "caption_str": text}
    | {"reference_strs": TRUTH[i]}
    for i, text in PAIRS
]
# The reader, the file, and the columns that have to be chosen.
REFERENCES = {
    "vizwiz": ("coco", coco(annotation={"is_rejected": False, "is_precanned": False}), {}),
    "stair": ("coco", coco(annotation={"tokenized_caption": "犬 が 走る"}), {}),
    "nocaps": ("coco", coco(image={"open_images_id": "00ab", "domain": "out-domain"}), {}),
    "textcaps": ("textcaps", {"dataset_name": "textcaps", "data": TEXTCAPS}, {}),
    "textcaps, a row an image": ("textcaps", json_lines(TEXTCAPS[::2]), {}),
    "textcaps, chosen": ("textcaps", {"data": TEXTCAPS}, {"caption": "data.caption_str"}),
    "xm3600": ("xm3600", XM3600, {"caption": "en.caption"}),
    "xm3600, one language": (
        "xm3600",
        json_lines({"image/key": i, "en": {"caption": captions}} for i, captions in TRUTH.items()),
        {},
    ),
    "flickr8k-cn": ("flickr", "".join(f"{i}.jpg#enc#0 {text}\n" for i, text in PAIRS), {}),
    "flickr8k-cn, two languages": (
        "flickr",
        "".join(f"{i}.jpg#zh-CN#0\t狗\n{i}.jpg#en#0\t{text}\n" for i, text in PAIRS),
        {"caption": "en"},
    ),
    "llava": (
        "llava",
        [{"id": 7, "image": f"{i}.jpg", "conversations": turns(text)} for i, text in PAIRS],
        {},
    ),
    "llava, chosen turn": (
        "llava",
        [{"image": f"{i}.jpg", "conversations": turns("Yes.", text)} for i, text in PAIRS],
        {"caption": "conversations.-1.value"},
    ),
    "chat messages": (
        "llava",
        json_lines(
            {
                "images": [f"{i}.jpg"],
                "messages": turns(
                    [{"type": "text", "text": text}],
                    speaker="role",
                    said="content",
                    model="assistant",
                ),
            }
            for i, text in PAIRS
        ),
        {},
    ),
    "vlmevalkit": ("vlmevalkit", workbook(HARNESS), {}),
    "lmms-eval": ("lmms-eval", json_lines(SAMPLES), {}),
    "pandas": ("pandas", FRAME.to_json(), {}),
    "pandas, split": ("pandas", FRAME.to_json(orient="split"), {}),
    "pandas, table": ("table", FRAME.to_json(orient="table"), {}),
    "pandas, index": ("by-id", FRAME.to_json(orient="index"), {}),
    "pandas, lists": ("pandas", FRAME.to_dict("list"), {}),
    "pandas, ids as index": ("pandas", pd.Series(TRUTH).to_frame("captions").to_json(), {}),
    "pandas, values": (
        "table",
        FRAME.to_json(orient="values"),
        {"image_id": "column1", "caption": "column2"},
    ),
    "under a language": ("table", [{"id": i, "captions": {"en": c}} for i, c in TRUTH.items()], {}),
    "by id, under a language": (
        "by-id",
        {i: {"en": captions} for i, captions in TRUTH.items()},
        {},
    ),
    "by id, under a key": ("by-id", {"n": 3, "gold": {"all": TRUTH}}, {"caption": "gold.all"}),
    "records deep down": (
        "table",
        {"set": {"other": [{"a": 1}], "rows": [{"pic": {"n": i}, "w": w} for i, w in PAIRS]}},
        {"image_id": "set.rows.pic.n", "caption": "set.rows.w"},
    ),
    "a path through a list": (
        "table",
        [
            {"id": i, "notes": [{"by": "x", "w": w} for w in captions]}
            for i, captions in TRUTH.items()
        ],
        {"caption": "notes.w"},
    ),
    "no header": (
        "table",
        "".join(f"x\t{text}\t{i}\n" for i, text in PAIRS),
        {"image_id": "column3", "caption": "column2"},
    ),
    "words": (
        "table",
        [{"image_id": i, "words": text.split()} for i, text in PAIRS],
        {"tokens": "words"},
    ),
}
RESULTS = {
    "llava-answers": json_lines(
        {"question_id": int(i), "prompt": "Describe it.", "text": text, "answer_id": "x"}
        for i, text in SAID.items()
    ),
    "vlmevalkit": HARNESS.to_csv(index=False, sep="\t"),
    "lmms-eval": {"args": {"model": "llava"}, "model_configs": {}, "logs": SAMPLES},
    "pandas": pd.DataFrame(SAID.items(), columns=["image", "prediction"]).to_json(),
}


@pytest.mark.parametrize("layout", REFERENCES)
def test_references_score_as_the_dictionary_does(tmp_path, caplog, layout):
    reader, contents, columns = REFERENCES[layout]
    found = compared(SAID, save(tmp_path / "file", contents), columns=columns)
    assert found.systems["mine"].scores == scores()
    assert [(source.reader, source.images, source.captions) for source in found.sources] == [
        (reader, 3, 6)
    ]
    assert not caplog.records


@pytest.mark.parametrize("layout", REFERENCES)
def test_a_study_reads_each_layout(tmp_path, caplog, layout):
    reader, contents, columns = REFERENCES[layout]
    save(tmp_path / "file.json", contents)
    for image in TRUTH:
        save(tmp_path / "photos" / f"{'shot-' * (reader == 'coco')}{image}.jpg", image)
    with caplog.at_level("INFO"):
        data = DataSettings(name="mine", path=str(tmp_path), columns=columns)
        dataset = load_dataset(data, SplitSettings())
    images = dataset.images.set_index("image_id")["path"][dataset.captions["image_id"]]
    owners = [(dataset.root / path).read_text() for path in images]
    assert list(zip(owners, dataset.captions["caption"], strict=True)) == PAIRS
    assert re.search(f"reader {reader}, columns .*; 3 images, 6 captions", caplog.text)


@pytest.mark.parametrize("reader", RESULTS)
def test_results_score_as_the_dictionary_does(tmp_path, reader):
    found = compared(save(tmp_path / "file", RESULTS[reader]), TRUTH)
    assert (found.systems["mine"].scores, found.sources[0].reader) == (scores(), reader)


@pytest.mark.parametrize("reader", ["vlmevalkit", "lmms-eval"])
def test_a_harness_file_is_both_sides(tmp_path, reader):
    path = save(tmp_path / "file", RESULTS[reader])
    assert scores(path, path) == scores()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (XM3600, "choose with caption=de.caption or caption=en.caption in --references-columns"),
        (REFERENCES["flickr8k-cn, two languages"][1], "caption=zh-CN or caption=en"),
        (REFERENCES["llava, chosen turn"][1], "entry 1: .* with caption=conversations.3.value"),
        (
            [{"id": 1, "caption": {"en": "a b c", "de": "c d e"}}],
            "caption=caption.en or caption=capt",
        ),
        ([{"doc_id": 0, "filtered_resps": ["a"], "target": "b"}], "names the images of the other"),
        ({"caption": {"0": "a b", "1": "c d", "2": "e f"}}, "choose with image_id=index"),
        (pd.DataFrame({"shot": [1], "words": ["a"]}).to_json(), "columns are shot, words"),
    ],
)
def test_two_readings_are_refused_with_the_option(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        scores(SAID, save(tmp_path / "file", contents))


def test_columns_go_to_the_files_that_have_them(tmp_path):
    records = [{"n": i, "out": {"text": text}} for i, text in SAID.items()]
    references = save(tmp_path / "references", coco())
    results = save(tmp_path / "results", records)
    assert scores(results, references, columns="image_id=n, caption=out.text") == scores()
    with pytest.raises(InputError, match=r"no column 'out\.txt'; choose with caption=out\.text"):
        scores(results, references, columns="image_id=n,caption=out.txt")
    with pytest.raises(InputError, match="has no column 'typo'"):
        scores(SAID, references, columns="caption=typo")
    output, entry = os.pipe()
    os.write(entry, json.dumps(TRUTH).encode())
    os.close(entry)
    assert scores(results, f"/dev/fd/{output}", columns="image_id=n,caption=out.text") == scores()
    os.close(output)


def test_one_table_holds_both_sides(tmp_path):
    rows = [(i, SAID[i], *captions) for i, captions in TRUTH.items()]
    path = save(tmp_path / "both", pd.DataFrame(rows, columns=["id", *"abc"]).to_csv())
    apart = {"results_columns": "caption=a", "references_columns": "caption=b,caption=c"}
    assert scores(path, path, **apart) == scores()
    with pytest.raises(InputError, match="use --results-columns and --references-columns"):
        scores(path, path, columns="caption=a")


@pytest.mark.parametrize(
    ("columns", "message"),
    [("caption", "takes choices such as"), ("captoin=a", "did you mean 'caption'")],
)
def test_columns_that_cannot_be_understood(columns, message):
    with pytest.raises(InputError, match=f"--columns.*{message}"):
        scores(columns=columns)


def test_a_stray_broken_line_joins_its_caption_and_is_named(tmp_path, caplog):
    lines = [f"{n}.jpg#0\tBird number {n}" for n in range(100)]
    path = save(tmp_path / "file", "\n".join([*lines[:8], "on a branch", *lines[8:]]))
    said = {"7": "bird number 7 on a branch", "8": "bird number 8"}
    assert scores(said, path)["bleu_1"] == pytest.approx(100)
    assert "line 9: no image" in caplog.text
    save(path, "\n".join([*lines[:8], "x.jpg on a branch", *lines[8:]]))
    with pytest.raises(InputError, match="line 9: expected an image"):
        scores(said, path)
