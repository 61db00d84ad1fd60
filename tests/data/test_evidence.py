"""A file gives the right score, or a refusal whose advice leads to the right score."""

import json
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scoring_files import SAID, TRUTH, json_lines, save, scores

from capstudy.errors import InputError

ADVICE = re.compile(r"choose with (.+) in --(results|references)-columns\.?(?:\n|$)")
FILES = {"1": "wren.jpg", "2": "boats.jpg", "3": "kite.jpg"}
COCO = {
    "images": [{"id": int(i), "file_name": name} for i, name in FILES.items()],
    "annotations": [{"image_id": int(i), "caption": c} for i in TRUTH for c in TRUTH[i]],
}
ASKED = {"1": "What is in this first photo?", "2": "Say what you see.", "3": "Write one line now."}


def advised(results, references, refusals=0, **options):
    """Score two files, and after each refusal take the first choice that it offers."""
    try:
        return scores(results, references, **options), refusals
    except InputError as error:
        if refusals == 4 or not (found := ADVICE.search(str(error))):
            raise
    option = f"{found[2]}_columns"
    pairs = [pair.split("=", 1) for pair in found[1].split(" or ")[0].split(",")]
    choice = {part: [name for each, name in pairs if each == part] for part, _ in pairs}
    choice = {part: names if names[1:] else names[0] for part, names in choice.items()}
    options[option] = options.get(option, {}) | choice
    return advised(results, references, refusals + 1, **options)


@pytest.mark.parametrize(
    ("case", "right", "is_refused"),
    [
        ("id-contradicts-file", 248.6, True),
        ("joined-references", 248.6, True),
        ("other-column-scored", 248.6, True),
        ("nan-caption", 198.4, False),
        ("refused-arrow-folder", 248.6, False),
        ("refused-batch-output", 248.6, False),
        ("refused-label-studio", 248.6, False),
        ("refused-llama-factory", 429.8, False),
        ("refused-split-keyed-json", 429.8, False),
        ("swift-own-references", 429.8, False),
    ],
)
def test_files_from_bug_reports_get_the_official_scorers_figure(real_data, case, right, is_refused):
    folder = real_data / "faults-2" / case
    (results,), (references,) = folder.glob("a.results.*"), folder.glob("a.references.*")
    found, refusals = advised(results, references)
    assert (round(found["cider_d"], 1), refusals) == (right, is_refused)


def csv(rows, *header):
    return pd.DataFrame(rows, columns=header).to_csv(index=False)


REFUSED = {
    "file names contradict the ids": (
        [{"image_id": int(i) % 3 + 1, "source": f"x/{FILES[i]}", "caption": SAID[i]} for i in SAID],
        COCO,
    ),
    "one prompt": ([{"id": i, "text": ASKED["1"], "said": SAID[i]} for i in SAID], TRUTH),
    "many prompts": ([{"id": i, "text": ASKED[i], "said": SAID[i]} for i in SAID], TRUTH),
    "prompts as references": (
        SAID,
        [{"id": i, "text": ASKED["1"], "answers": TRUTH[i]} for i in TRUTH],
    ),
    "bars": (SAID, csv([(i, " | ".join(TRUTH[i])) for i in TRUTH], "id", "captions")),
    "three bars": (SAID, {i: " ||| ".join(TRUTH[i]) for i in TRUTH}),
    "unknown ids": (
        [{"n": 70 + int(i), "shot": {"no": i}, "caption": SAID[i]} for i in SAID],
        TRUTH,
    ),
    "a counter as the id": ([{"id": 70 + int(i), "no": i, "caption": SAID[i]} for i in SAID], COCO),
    "a counter as the references' id": (
        SAID,
        [{"id": 70 + int(i), "no": i, "captions": TRUTH[i]} for i in TRUTH],
    ),
    "unknown on both sides": (
        csv([(i, SAID[i]) for i in SAID], "a", "b"),
        [{"c": i, "d": TRUTH[i]} for i in TRUTH],
    ),
    "an unknown API": (
        json_lines(
            {"id": i, "response": {"status": 200, "at": "a b", "choices": [{"said": SAID[i]}]}}
            for i in SAID
        ),
        TRUTH,
    ),
    "two systems in one file": (
        {name: [{"image_id": i, "caption": SAID[i]} for i in SAID] for name in ("m1", "m2")},
        TRUTH,
    ),
    "no header": ("".join(f"x\t{SAID[i]}\t{i}\n" for i in SAID), TRUTH),
    "commas and dots in names": (
        [{"id": i, "v1.5, final": {"a.b": SAID[i]}, "why": ASKED[i]} for i in SAID],
        TRUTH,
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_the_advice_of_a_refusal_leads_to_the_right_score(tmp_path, case):
    results, references = REFUSED[case]
    found, refusals = advised(save(tmp_path / "a", results), save(tmp_path / "b", references))
    assert found == scores()
    assert refusals


def test_advice_shows_samples_and_offers_no_number_as_a_caption(tmp_path):
    rows = [{"n": 70 + int(i), "no": i, "code": 200, "a": SAID[i], "b": ASKED[i]} for i in SAID]
    with pytest.raises(InputError) as raised:
        scores(save(tmp_path / "file", rows), TRUTH, results_columns="image_id=typo")
    assert str(raised.value).endswith('image_id=no in --results-columns.\nThe column no holds "1"')
    with pytest.raises(InputError) as raised:
        scores(tmp_path / "file", TRUTH, results_columns="image_id=no")
    assert str(raised.value).endswith(
        "choose with caption=a or caption=b in --results-columns.\n"
        f'The column a holds "{SAID["1"]}"; b holds "{ASKED["1"]}"'
    )


def test_a_file_is_not_scored_against_its_own_outputs(tmp_path):
    path = save(tmp_path / "file", [{"id": i, "output": SAID[i], "y": TRUTH[i]} for i in SAID])
    with pytest.raises(InputError, match="equal one of their own references"):
        scores(path, path)
    assert scores(path, path, references_columns="caption=y") == scores()


def test_references_on_lines_are_told_from_a_paragraph(tmp_path):
    truth = {
        "1": ["A bird sings on a branch.", "A brown bird on a tree."],
        "2": ["Two boats in a harbour.", "The boats are tied to a pier."],
        "3": ["A child flies a red kite.", "A kite above a beach."],
    }
    joined = save(tmp_path / "joined", {i: "\n".join(lines) for i, lines in truth.items()})
    assert advised(SAID, joined) == (scores(SAID, truth), 1)
    whole = {i: [" ".join(lines)] for i, lines in truth.items()}
    assert scores(SAID, joined, references_columns="caption=value.whole") == scores(SAID, whole)
    # Results as long as a whole cell show that lines which follow on are one caption.
    long = {i: f"{text} and {text}" for i, text in SAID.items()}
    going_on = {i: f"{first}\nThe {second[2:]}" for i, (first, second) in truth.items()}
    whole = {i: [" ".join(text.split())] for i, text in going_on.items()}
    assert scores(long, save(tmp_path / "paragraphs", going_on)) == scores(long, whole)


@pytest.mark.parametrize(
    "paragraph",
    [
        "{0}\n\nThe light on it is soft. It is early in the day.",
        "{0}\nThe light is soft.\nNobody can be seen.",
        "In this picture we can see how\n{0}",
        "{0} It is day.\n{0} It is warm.",
    ],
)
def test_a_paragraph_with_line_breaks_is_one_caption(tmp_path, paragraph):
    truth = {i: paragraph.format(captions[0]) for i, captions in TRUTH.items()}
    on_a_line = {i: [" ".join(text.split())] for i, text in truth.items()}
    assert scores(SAID, save(tmp_path / "file", truth)) == scores(SAID, on_a_line)


def test_results_may_name_their_images_by_the_references_files(tmp_path):
    by_file = {FILES[i]: text for i, text in SAID.items()}
    assert scores(by_file, save(tmp_path / "coco", COCO)) == scores()


def test_rows_without_ids_are_paired_by_their_references(tmp_path):
    rows = [{"predict": SAID[i], "label": TRUTH[i][0], "prompt": ASKED["1"]} for i in SAID]
    mine, theirs = save(tmp_path / "a", rows), save(tmp_path / "b", rows[::-1])
    assert scores(mine, theirs) == pytest.approx(scores(SAID, {i: TRUTH[i][:1] for i in TRUTH}))
    with pytest.raises(InputError, match="no references"):
        scores(mine, TRUTH)


def test_two_chosen_columns_of_one_file_need_no_ids(tmp_path):
    path = save(tmp_path / "file", csv([(SAID[i], *TRUTH[i]) for i in SAID], "a", "b", "c"))
    chosen = {"results_columns": "caption=a", "references_columns": "caption=b,caption=c"}
    assert scores(path, path, **chosen) == scores()


@pytest.mark.parametrize("headers", [("pred", "target"), ("output", "label"), ("res", "gts")])
def test_advice_never_swaps_a_files_outputs_and_references(tmp_path, headers):
    rows = [dict(zip(headers, (SAID[i], TRUTH[i][0]), strict=True)) for i in SAID]
    path = save(tmp_path / "file", rows)
    assert advised(path, path)[0] == pytest.approx(scores(SAID, {i: TRUTH[i][:1] for i in TRUTH}))


def test_messages_of_errors_are_never_taken_for_the_captions(tmp_path):
    rows = [{"image_id": i, "answer": None, "error": f"Please retry in {i} seconds"} for i in SAID]
    rows[2] = {"image_id": "3", "answer": SAID["3"], "error": None}
    assert scores(save(tmp_path / "file", rows)) == scores({"1": "", "2": "", "3": SAID["3"]})


@pytest.mark.parametrize("spelled", ["/mnt/val/{}.jpg", "{}", "{}.png"])
def test_file_names_contradict_the_ids_however_they_are_spelled(tmp_path, spelled):
    names = {"1": "boats", "2": "wren"}
    rows = [
        {
            "image_id": i,
            "file_name": (i in names and spelled.format(names[i])) or None,
            "caption": SAID[i],
        }
        for i in SAID
    ]
    with pytest.raises(InputError, match="contradict"):
        scores(save(tmp_path / "file", rows), save(tmp_path / "coco", COCO))


def test_cocos_file_names_contradict_ids_that_only_number_the_rows(tmp_path):
    rows = [
        {"image_id": at, "file_name": f"COCO_val2014_{int(i):012d}.jpg", "caption": SAID[i]}
        for at, i in enumerate(reversed(SAID), 1)
    ]
    assert advised(save(tmp_path / "file", rows), TRUTH) == (scores(), 1)


@pytest.mark.parametrize("separator", ["\n", "\n\n", "\t", "; ", " | "])
@pytest.mark.parametrize("times", [1, 8])
def test_joined_references_are_noticed_beside_any_system(tmp_path, separator, times):
    truth = {
        i: [f"A {noun} is outside.", f"A small {noun} in the sun."]
        for i, noun in zip(SAID, ["bird", "boat", "kite"], strict=True)
    }
    said = {i: " and ".join([text] * times) for i, text in SAID.items()}
    path = save(tmp_path / "file", {i: separator.join(texts) for i, texts in truth.items()})
    assert advised(said, path) == (scores(said, truth), 1)


def test_a_column_for_each_annotator_is_offered_as_a_whole(tmp_path):
    path = save(
        tmp_path / "file", csv([(i, *TRUTH[i]) for i in SAID], "image_id", "rater1", "rater2")
    )
    assert advised(SAID, path) == (scores(), 1)
    lettered = csv([(i, *TRUTH[i]) for i in SAID], "image_id", "caption", "caption_b")
    assert scores(SAID, save(tmp_path / "lettered", lettered)) == scores()


def test_questions_that_differ_from_row_to_row_are_prompts_too(tmp_path):
    rows = [{"image_id": i, "text": f"What is {SAID[i]} doing?", "answer": SAID[i]} for i in SAID]
    assert advised(save(tmp_path / "file", rows), TRUTH) == (scores(), 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {
                split: [{"id": i, "captions": TRUTH[i]} for i in TRUTH]
                for split in ("train", "test")
            },
            "in both train and test",
        ),
        (
            [{"prediction": SAID[i], "reference": text} for i in SAID for text in TRUTH[i]],
            "add a column of the images' ids",
        ),
        (
            "image,captions\n" + "".join(f"{i},a dog runs,a cat sits\n" for i in range(6)),
            "more cells than the 2 headers",
        ),
        ({i: [str(text.encode()) for text in TRUTH[i]] for i in TRUTH}, "printed bytes"),
        ([{"items": [{"image_id": 1, "caption": "a dog"}]}, {"items": 0.5}], "expected an object"),
    ],
)
def test_references_that_have_no_right_reading_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        scores(SAID, save(tmp_path / "file", content))


def test_a_split_with_a_single_record_is_not_lost(tmp_path):
    rows = [{"which": i, "wrote": text} for i, text in SAID.items()]
    assert (
        advised(save(tmp_path / "file", {"val": rows[:1], "test": rows[1:]}), TRUTH)[0] == scores()
    )


NAMES = st.lists(
    st.text("qxzj_7", min_size=2, max_size=5).map("k".__add__),
    unique_by=lambda name: name.replace("_", ""),
    min_size=12,
    max_size=12,
)


@st.composite
def hidden(draw, captions):
    """A JSON document with the ids and the captions somewhere in it, among things that are not."""
    names = iter(draw(NAMES))

    def wrapping():
        steps = [(next(names), draw(st.booleans())) for _ in range(draw(st.integers(1, 3)))]

        def wrap(value):
            for name, in_a_list in steps:
                value = {name: [value] if in_a_list else value}
            return value

        return wrap

    as_id, as_caption, counter, prompt = wrapping(), wrapping(), next(names), next(names)
    extras = draw(st.sets(st.sampled_from([counter, prompt])))
    records = [
        as_id(draw(st.sampled_from([int, str]))(image))
        | as_caption(text)
        | {name: 500 + int(image) if name == counter else ASKED["1"] for name in sorted(extras)}
        for image, text in captions.items()
    ]
    form = draw(st.sampled_from(["list", "lines", "wrapped", "splits"]))
    if form == "lines":
        return json_lines(records)
    if form == "wrapped":
        return {next(names): {next(names): records}, next(names): 3}
    return {"val": records[:1], "test": records[1:]} if form == "splits" else records


@settings(max_examples=150)
@given(results=hidden(SAID), references=hidden(TRUTH))
def test_captions_hidden_anywhere_are_found_or_advised(tmp_path_factory, results, references):
    folder = tmp_path_factory.getbasetemp()
    files = save(folder / "results", results), save(folder / "references", references)
    assert advised(*files)[0] == scores(), json.dumps([results, references])
