from itertools import combinations

import numpy as np
import pytest

from capstudy import InputError
from capstudy.data.rated_pairs import read_crowdflower, read_own_ratings
from capstudy.metrics.agreement import kendall, metric_agreement

REFERENCES = {"a.jpg": ["A dog.", "A pup."], "b.jpg": ["A cat.", "Puss."], "c.jpg": ["A bus."]}


def test_tau_c_equals_a_count_of_pairs():
    random = np.random.default_rng(0)
    scores, ratings = random.integers(9, size=30) / 1, random.integers(3, size=(30, 2))
    rows = [(score, mark) for score, marks in zip(scores, ratings, strict=True) for mark in marks]
    lead = sum(np.sign(a[0] - b[0]) * np.sign(a[1] - b[1]) for a, b in combinations(rows, 2))
    found = kendall({"own": scores, "flat": 0 * scores}, ratings, ["a"] * 30)
    assert found.tau == pytest.approx({"own": 100 * 2 * lead / (60**2 * 2 / 3)})
    assert found.intervals == {}


def test_copies_of_an_images_rows_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    scores, ratings = random.random(40), random.integers(3, size=(40, 1))
    once, often = (
        kendall(
            {"own": scores.repeat(n)}, ratings.repeat(n, 0), np.arange(40).repeat(n), "b", 50
        ).intervals["own"]
        for n in (1, 9)
    )
    assert often == pytest.approx(once)


def test_a_users_ratings(tmp_path):
    path, header = tmp_path / "ratings.csv", "Image ID;Caption;Rating\n"
    path.write_text(f"{header}a;A dog.;4\na;a cat;1,5\nb;a cat;4\na;a  cat;1\nc;A bus.;4\n")
    rated = read_own_ratings(path, REFERENCES)
    assert rated.left_out == 1
    assert rated.pairs == [
        ("a.jpg", "A dog.", ["A pup."], [4]),
        ("a.jpg", "a cat", ["A pup."], [1.5, 1]),
        ("b.jpg", "a cat", ["A cat.", "Puss."], [4]),
    ]
    # ROUGE-L is 50, 50, 50 and 100 on the four rows: two pairs agree, and none disagrees.
    assert metric_agreement(rated, ["rouge_l"], 0).tau == {"rouge_l": 100 * 2 * 2 / (16 / 2)}
    faults = {
        "line 3: the data set has no image 'd'": "a;x;1\nd;x;2",
        "line 2: the rating must be a number, not 'good'": "a;x;good",
        "line 2: the caption is empty": "a;;1\nb;x;2",
        "not 'nan'": "a;x;nan",
        "two ratings that differ": "a;x;1\nb;x;1",
    }
    for message, rows in faults.items():
        path.write_text(header + rows)
        with pytest.raises(InputError, match=message):
            read_own_ratings(path, REFERENCES)


def test_agreement_with_crowdflower_is_as_published(real_data):
    folder = real_data / "flickr8k"
    rated = read_crowdflower(folder / "CrowdFlowerAnnotations.txt", folder / "Flickr8k.token.txt")
    found = metric_agreement(rated, ["bleu", "cider_d"], resamples=0)
    assert found.ratings == 47_830
    assert [round(found.tau[key], 1) for key in ("bleu_4", "cider_d")] == [16.9, 24.6]
