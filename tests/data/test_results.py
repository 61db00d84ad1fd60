import json

import pytest
from pycocotools.coco import COCO

from capstudy.data.ids import match_ids
from capstudy.data.readers.captions import read_references
from capstudy.data.results import read_results, write_references, write_results
from capstudy.errors import InputError


@pytest.mark.parametrize(
    ("ids", "written"),
    [(["7", "12"], [7, 12]), (["007", "12"], ["007", "12"]), (["a.jpg", "é"], ["a.jpg", "é"])],
)
def test_pycocotools_and_we_read_what_is_written(tmp_path, ids, written):
    results = dict(zip(ids, ["un café 🐕", ""], strict=True))
    references = dict(zip(ids, [["a", "b"], ["c"]], strict=True))
    write_results(tmp_path / "results.json", results)
    write_references(tmp_path / "references.json", references)

    coco = COCO(str(tmp_path / "references.json"))
    loaded = coco.loadRes(str(tmp_path / "results.json"))
    assert [[a["caption"] for a in coco.imgToAnns[i]] for i in written] == [["a", "b"], ["c"]]
    assert [loaded.imgToAnns[i][0]["caption"] for i in written] == ["un café 🐕", ""]
    assert read_results(tmp_path / "results.json") == results
    assert read_references(tmp_path / "references.json") == references


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"image_id": 7, "caption": "a"}, {"image_id": "7", "caption": "b"}]),
        '{"7": "a", "7": "b"}',
        "id,prediction\n7,a\n8,b\n7,a\n",
    ],
)
def test_two_results_for_one_image(tmp_path, text):
    (tmp_path / "results").write_text(text)
    with pytest.raises(InputError, match="more than one caption for 7;"):
        read_results(tmp_path / "results")


def test_a_null_result_is_an_empty_caption(tmp_path):
    (tmp_path / "results").write_text('{"image_id": 1, "caption": null}')
    assert read_results(tmp_path / "results") == {"1": ""}


@pytest.mark.parametrize(
    ("given", "known"),
    [
        ("7", "007"),
        ("7.0", "7"),
        ("dog", "dog.jpg"),
        ("dog.JPG", "photos/dog.jpg"),
        ("dog.png", "dog.jpg"),
        ("C:\\set\\photos\\dog.jpg", "photos/dog.jpg"),
        ("cafe\u0301.jpg", "café.jpg"),
        ("val2014/COCO_val2014_000000000042.jpg", "42"),
        ("COCO_val2014_000000000042.jpg", "train2017/000000000042.jpg"),
    ],
)
def test_two_names_for_one_image_match(given, known):
    assert match_ids([given], [known, "other"]) == {given: known}
    assert match_ids([known], [given, "other"]) == {known: given}


@pytest.mark.parametrize(
    ("given", "known", "expected"),
    [
        (["007", "7"], ["7", "007"], {"007": "007", "7": "7"}),
        (["007", "7"], ["7"], {"7": "7"}),
        (["7"], ["07", "007"], {}),
        (["07", "007"], ["7"], {}),
        (["a"], ["a.jpg", "a.png"], {}),
        (["7.jpg"], ["007.jpg"], {}),
        (["cats/1.jpg"], ["dogs/1.jpg"], {}),
        (["a.jpg.1"], ["a.jpg"], {}),
    ],
)
def test_doubtful_names_do_not_match(given, known, expected):
    assert match_ids(given, known) == expected
