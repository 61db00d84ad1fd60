"""Files that could give a wrong score with no warning."""

import json

import numpy as np
import pandas as pd
import pytest
from scoring_files import PAIRS, SAID, TRUTH, compared, save, scores

from capstudy.data.dataset import load_dataset
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError
from capstudy.store.pending import Pending
from capstudy.systems.external.results import check_results
from capstudy.systems.external.settings import Outside

STOCK = "Quality issues are too severe to recognize visual content."
FLAGGED = [
    *({"image_id": i, "caption": c, "is_rejected": False, "is_precanned": False} for i, c in PAIRS),
    {"image_id": "1", "caption": SAID["1"], "is_rejected": True, "is_precanned": False},
    {"image_id": "2", "caption": STOCK, "is_rejected": False, "is_precanned": True},
    {"image_id": "4", "caption": STOCK, "is_rejected": True, "is_precanned": True},
]
BY_IMAGE = pd.DataFrame(FLAGGED).groupby("image_id")


def table(rows, *header, **options):
    return pd.DataFrame(rows, columns=header).to_csv(index=False, **options)


@pytest.mark.parametrize(
    "contents",
    [
        {"annotations": FLAGGED},
        pd.DataFrame(FLAGGED).to_csv(),
        pd.DataFrame(FLAGGED).astype({"is_rejected": int}).to_parquet(),
        BY_IMAGE.agg(list).reset_index().to_json(orient="records"),
        {image: rows.to_dict("records") for image, rows in BY_IMAGE},
    ],
    ids=["coco", "csv", "parquet", "lists of flags", "records by id"],
)
def test_flagged_references_are_left_out(tmp_path, caplog, contents):
    found = compared(SAID | {"4": "a blur"}, save(tmp_path / "file", contents))
    assert found.systems["mine"].scores == scores()
    assert (found.sources[0].captions, found.sources[0].flagged) == (6, 3)
    assert "left out 3 captions flagged" in caplog.text
    assert "references are all flagged (1): 4" in caplog.text


def test_a_study_leaves_out_an_image_whose_captions_are_all_flagged(tmp_path):
    labels = {"1": "train", "2": "val", "3": "test", "4": "train"}
    save(
        tmp_path / "file.json",
        [record | {"split": labels[record["image_id"]]} for record in FLAGGED],
    )
    for image in labels:
        save(tmp_path / f"{image}.jpg", image)
    dataset = load_dataset(DataSettings(name="mine", path=str(tmp_path)), SplitSettings())
    assert list(dataset.captions[["image_id", "caption"]].itertuples(index=False)) == PAIRS


@pytest.mark.parametrize(
    "printer",
    [
        lambda captions: str(np.array(captions)),
        lambda captions: repr(np.array(captions, dtype=object)),
        lambda captions: np.array2string(np.array(captions), max_line_width=20),
        lambda captions: str([np.str_(text) for text in captions]),
        lambda captions: str(tuple(captions)),
        lambda captions: str([text.encode() for text in captions]),
        lambda captions: json.dumps(captions, indent=1),
        lambda captions: "{" + json.dumps(captions)[1:-1] + "}",
        lambda captions: f"c({json.dumps(captions)[1:-1]})",
        lambda captions: str([{"raw": text, "sentid": -1} for text in captions]),
        lambda captions: str(np.array([{"caption": text, "ok": True} for text in captions])),
        lambda captions: json.dumps({"en": captions}),
    ],
)
@pytest.mark.parametrize("delimiter", ",\t")
def test_a_printed_list_is_its_captions(tmp_path, caplog, printer, delimiter):
    rows = [(image, printer(captions)) for image, captions in TRUTH.items()]
    path = save(tmp_path / "file", table(rows, "id", "captions", sep=delimiter))
    assert scores(SAID, path) == scores()
    assert not caplog.records


@pytest.mark.parametrize(
    "printer",
    [
        lambda text: json.dumps([{"caption": text, "conf": 0.5, "best": True}]),
        lambda text: str([{"generated_text": text}]),
        lambda text: str({"<CAPTION>": text}),
        lambda text: str([[text]]),
    ],
)
def test_a_printed_record_is_its_caption(tmp_path, printer):
    cells = {image: printer(text) for image, text in SAID.items()}
    lines = "".join(f"{image}\t{cell}\n" for image, cell in cells.items())
    for contents in (cells, lines, table(cells.items(), "id", "caption")):
        assert scores(save(tmp_path / "file", contents)) == scores()


@pytest.mark.parametrize(
    "cell",
    [
        "['a dog', 'a c",
        "['a dog' ... 'a cat']",
        "['a man's dog']",
        "['a' 'b'] c",
        "{'x': 'a', 'y': 'b'}",
    ],
)
def test_a_printed_cell_that_is_unclear(tmp_path, caplog, cell):
    with pytest.raises(InputError, match="entry 1: 'value' holds a printed list or record"):
        scores(save(tmp_path / "file", dict.fromkeys(SAID, cell)))
    assert scores(save(tmp_path / "file", SAID | {"2": cell})) == scores(SAID | {"2": cell})
    assert "entry 2: 'value' holds a printed list" in caplog.text


@pytest.mark.parametrize("text", ['["Stop"] says a sign', '("Stop")', "(a) bird", "[sic] a bird"])
def test_prose_in_brackets_stays_prose(tmp_path, caplog, text):
    said = SAID | {"1": text}
    assert scores(save(tmp_path / "file", said)) == scores(said)
    assert not caplog.records


@pytest.mark.parametrize(
    "contents",
    [
        [{"image_id": i, "caption": text.split()} for i, text in PAIRS],
        {i: [text.split() for text in captions] for i, captions in TRUTH.items()},
        table([(i, text.split()) for i, text in PAIRS], "id", "caption"),
        TRUTH | {"2": TRUTH["2"][0].split()},
        {i: ["一只", "小", "鸟"] for i in TRUTH},
    ],
)
def test_a_list_of_words_is_not_a_list_of_captions(tmp_path, contents):
    with pytest.raises(InputError, match="a caption is a list; join its words, or write tokens="):
        scores(SAID, save(tmp_path / "file", contents))


def test_lists_without_spaces_that_are_captions(tmp_path):
    chinese = {i: ["一只小鸟站在树枝上。", "树上有一只小鸟。"] for i in TRUTH}
    assert compared(SAID, save(tmp_path / "file", chinese), language="zh").sources[0].captions == 6
    tags = {i: ["bird", "boats", "kite"] for i in TRUTH}
    assert scores(SAID, save(tmp_path / "file", tags), columns="caption=value") == scores(
        SAID, tags
    )


def test_labels_beside_an_unread_column_are_refused_unless_they_are_chosen(tmp_path):
    tags = dict(zip(SAID, ["bird", "boats", "kite"], strict=True))
    file = save(tmp_path / "file", table([(i, tags[i], SAID[i]) for i in SAID], "id", "text", "b"))
    with pytest.raises(
        InputError, match=r"(single token|little to do).* caption=b.* in --results-columns"
    ):
        scores(file)
    assert scores(file, columns="caption=text") == scores(tags)


@pytest.mark.parametrize("truth", ["caption", "text"])
@pytest.mark.parametrize("said", ["prediction", "Generated Caption", "pred", "model_output"])
def test_results_beside_the_truth_are_refused(tmp_path, truth, said):
    path = save(
        tmp_path / "file", table([(i, TRUTH[i][0], SAID[i]) for i in SAID], "id", truth, said)
    )
    with pytest.raises(InputError, match=f"caption={truth} or caption={said} in --results-columns"):
        scores(path)
    assert scores(path, columns={"caption": said}) == scores()


def test_headers_that_say_which_side_they_are(tmp_path):
    rows = [(i, TRUTH[i], SAID[i]) for i in SAID]
    path = save(tmp_path / "file", table(rows, "id", "ground_truth", "generated"))
    assert scores(path, path) == scores()
    save(path, table(rows, "id", "references", "caption"))
    assert scores(path) == scores()
    with pytest.raises(InputError, match="caption=references or caption=caption"):
        scores(SAID, path)


def test_results_that_equal_their_references(tmp_path):
    rows = [(i, TRUTH[i][1].upper(), SAID[i]) for i in SAID]
    with pytest.raises(InputError, match=r"100% of the results equal .* with caption=blip2"):
        scores(save(tmp_path / "file", table(rows, "id", "caption", "blip2")))


@pytest.mark.parametrize(("form", "named"), [("{} fly ##ing", "##"), ("<loc_12> {}", "<loc_12>")])
def test_markers_that_cannot_be_removed_are_refused(form, named):
    with pytest.raises(InputError, match=rf"100% of the captions hold .* \({named}\).* --as-is"):
        scores({image: form.format(text) for image, text in SAID.items()})


@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize("name", ["{}", "photo {}.jpg"])
def test_an_open_quote_swallows_no_rows(tmp_path, delimiter, name):
    rows = ["id", "caption"], [1, "a bird"], [2, '"Ahoy says a sign'], [3, "a kite"], [3, 'of 9"']
    lines = [f"{name.format(i) if n else i}{delimiter}{c}" for n, (i, c) in enumerate(rows)]
    with pytest.raises(InputError, match=r"line 3: a quotation mark opens a cell .* rows \(2\)"):
        scores(SAID, save(tmp_path / "file", "\n".join(lines)))


def test_a_quoted_caption_may_have_paragraphs(tmp_path):
    said = SAID | {"1": "a bird, small\n\nAlso, a branch\n1. moss, green"}
    assert scores(save(tmp_path / "file", table(said.items(), "id", "caption"))) == scores(said)


@pytest.mark.parametrize("space", ["\u200b", "\ufeff", "\u2060", "\x01"])
def test_an_invisible_space_parts_words_in_a_file_too(tmp_path, space):
    said = {image: text.replace(" ", space) for image, text in SAID.items()}
    assert scores(save(tmp_path / "file", said)) == scores()


def numbered_files(counter="imgid"):
    """File n + 1 is the image that the counter calls n."""
    captions = [["An empty field."], *TRUTH.values()]
    labels = ["train", "test", "test", "test"]
    images = [
        {counter: n, "filename": f"{n + 1}.png", "sentences": sentences, "split": labels[n]}
        for n, sentences in enumerate(captions)
    ]
    return [*images, {counter: 4, "filename": "5.png", "sentences": ["A hut."], "split": "val"}]


@pytest.mark.parametrize("counter", ["imgid", "id"])
@pytest.mark.parametrize("karpathy", [True, False])
def test_ids_that_fit_a_counter_and_the_file_names(tmp_path, counter, karpathy):
    images = numbered_files(counter)
    path = save(tmp_path / "file", {"images": images} if karpathy else images)
    with pytest.raises(
        InputError, match=f"image_id={counter} or image_id=filename in --references-columns"
    ):
        scores(SAID, path)
    assert scores(SAID, path, columns={"image_id": counter}) == scores()
    shifted = {int(image) + 1: text for image, text in SAID.items()}
    assert scores(shifted, path, columns="image_id=filename") == scores()
    assert scores({f"{image}.png": text for image, text in shifted.items()}, path) == scores()
    with pytest.raises(InputError, match=f"fit '{counter}', not 'filename'"):
        scores(SAID | {"0": "a field"}, path)


def test_file_names_that_fit_other_images_ids(tmp_path):
    coco = {
        "images": [{"id": int(i), "file_name": f"{int(i) % 3 + 1}.jpg"} for i in TRUTH],
        "annotations": [{"image_id": int(i), "caption": text} for i, text in PAIRS],
    }
    path, said = save(tmp_path / "file", coco), {f"{int(i) % 3 + 1}.jpg": SAID[i] for i in SAID}
    assert scores(SAID, path) == scores()
    with pytest.raises(InputError, match="fit both 'file_name' and 'image_id'"):
        scores(said, path)
    assert scores(said, path, references_columns="image_id=file_name") == scores()


def test_an_outside_system_is_checked_alike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "set/dataset.json", {"images": numbered_files()})
    for number in range(1, 6):
        save(tmp_path / f"set/{number}.png", str(number))
    save(tmp_path / "theirs.csv", table([(i, TRUTH[i][0], SAID[i]) for i in SAID], "n", "a", "b"))

    def captions(column, **columns):
        data, split = DataSettings(name="mine", path="set", columns=columns), SplitSettings()
        chosen = {"image_id": "n", "caption": column}
        system = Outside(name="theirs", results="theirs.csv", trained_on="train", columns=chosen)
        images = load_dataset(data, split).described_images()
        checked = check_results([system], images, data, split, pending := Pending())
        pending.write_all()
        return checked["theirs"].captions()

    with pytest.raises(InputError, match="`image_id: imgid` or `image_id: filename`"):
        captions("b")
    assert captions("b", image_id="imgid") == SAID
    with pytest.raises(InputError, match=r"100% of the results equal .* with `caption: b`"):
        captions("a", image_id="imgid")
