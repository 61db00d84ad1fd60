import numpy as np
import pandas as pd
import pytest

from capstudy.errors import InputError
from capstudy.systems.n_best import NBestList, NBestSettings, list_parts, shortlist
from capstudy.systems.reranked.lists import read_lists, write_feature, write_lists
from capstudy.text.vocabulary import Vocabulary

VOCABULARY = Vocabulary("abcd")
SENTENCES = {"a": -1.0, "a b c": -5.0, "b b": -3.0, "a a": -2.0, "b c d": -6.0, "c": -4.0}
CANDIDATES = NBestList(
    np.array([[*VOCABULARY.encode(text)[:-1], 0, 0][:3] for text in SENTENCES]),
    np.array(list(SENTENCES.values())),
)


@pytest.mark.parametrize(
    ("coverage", "expected"),
    [(0, ["a", "a a", "b b"]), (1, ["b b", "c", "a b c"]), (10, ["b b", "a b c", "b c d"])],
)
def test_tiers_of_coverage_fill_the_list_and_likelihood_orders_it(coverage, expected):
    detected = np.array([VOCABULARY.ids[word] for word in "bcd"])
    listed = shortlist(CANDIDATES, detected, NBestSettings(size=3, coverage=coverage), VOCABULARY)
    assert listed["caption"] == expected
    assert listed["covered"].tolist() == [len(set(text) & set("bcd")) for text in expected]


@pytest.fixture
def lists(tmp_path):
    image_ids = [f"image {n}" for n in range(150)]
    write_lists(
        tmp_path / "lists",
        list_parts([CANDIDATES] * 150, image_ids, 50, None, NBestSettings(size=2), VOCABULARY),
    )
    return tmp_path / "lists"


def test_a_column_stays_with_its_rows_from_part_to_part(lists, tmp_path):
    write_feature(
        tmp_path / "column",
        lists,
        "mine",
        lambda captions, images: images + np.char.str_len(captions) / 10,
    )
    parts = list(read_lists([lists], {"mine": [tmp_path / "column"]}))
    whole = pd.concat(parts)
    assert (len(parts), len(whole), whole["image"].iloc[0]) == (3, 300, 50)
    assert np.allclose(whole["score:mine"], whole["image"] + whole["caption"].str.len() / 10)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"mine": [1.0] * 299}, "has 299 rows, but its lists have 300"),
        ({"mine": [1.0, None] * 150}, "row 2: nan is not a finite score"),
        ({"other": [1.0] * 300}, "a column of numbers named 'mine'"),
        ({"mine": ["high"] * 300}, "a column of numbers named 'mine'"),
    ],
)
def test_a_users_faulty_column_is_refused(lists, tmp_path, column, message):
    pd.DataFrame(column).to_parquet(tmp_path / "column")
    with pytest.raises(InputError, match=message):
        list(read_lists([lists], {"mine": [tmp_path / "column"]}))
