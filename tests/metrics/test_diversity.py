import json
from itertools import pairwise

import numpy as np
import pytest

import capstudy
from capstudy import Scorer, Statistics
from capstudy.metrics.diversity import type_token_ratio


def test_scores_equal_a_hand_count(tmp_path):
    results = {1: "A dog runs.", 2: "a dog", 3: "a red cat sits down"}
    references = {1: ["a dog barks"], 2: ["the dog runs"], 3: ["a cat"]}
    training = {9: ["A dog.", "the dog barks"]}
    found = capstudy.compare(
        {"one": results, "two": dict.fromkeys(results, "a")},
        references,
        metrics=["diversity"],
        training=training,
        baseline="two",
    ).systems["one"]
    # Of a, dog, barks and the, which both sets of references have, the captions use two.
    assert found.scores == pytest.approx(
        {
            "caption_length": 10 / 3,
            "length_spread": np.std([3, 2, 5]),
            "word_types": 7,
            "novel_captions": 200 / 3,
            "word_coverage": 50,
        }
    )
    means = ["caption_length", "length_spread", "novel_captions"]
    assert list(found.intervals) == list(found.against_baseline) == means
    found.statistics.save(tmp_path / "scores.parquet")
    stored = Statistics.load(tmp_path / "scores.parquet")
    assert stored.scores() == found.scores
    assert stored.subset([0, 1]).scores() == dict(zip(means, [2.5, 0.5, 50], strict=True))
    assert stored.measure("word_types") is None
    merged = Scorer(list(references.values()), ["rouge_l"]).statistics(["a"] * 3).merge(stored)
    assert merged.scores()["word_types"] == 7
    assert "|training:" in merged.signature
    assert list(capstudy.score(results, metrics="diversity")) == [*means[:2], "word_types"]


def test_the_ratio_is_over_complete_blocks():
    assert type_token_ratio([*range(1000), *[0, 1] * 500, *range(999)]) == 100 * 1002 / 2000
    assert type_token_ratio(range(999)) is None


def test_the_order_of_a_file_changes_nothing():
    by_topic = {image: f"topic{image // 100} word{image % 7}" for image in range(2000)}
    mixed = dict(sorted(by_topic.items(), key=lambda item: item[0] % 100))
    found = capstudy.score(by_topic, metrics="diversity")
    assert found == capstudy.score(mixed, metrics="diversity")
    assert found["ttr_1"] == pytest.approx(100 * (20 + 7) / 1000)


@pytest.mark.parametrize(
    ("name", "published"),
    [("wu2016", [9.1, 1.03, 849, 14, 32]), ("vinyals2017", [10.1, 1.28, 953, 21, 43])],
)
def test_the_published_rows_count_full_stops_in_the_files_order(real_data, name, published):
    records = json.loads((real_data / f"coco-outputs/{name}.json").read_text())
    captions = [record["caption"].split() for record in records]
    words, lengths = [word for caption in captions for word in caption], list(map(len, captions))
    ratios = map(type_token_ratio, (words, list(pairwise(words))))
    counts = [round(np.mean(lengths), 1), round(np.std(lengths), 2), len(set(words))]
    assert [*counts, *map(round, ratios)] == published
    if "." not in words:
        found = capstudy.score(real_data / f"coco-outputs/{name}.json", metrics="diversity")
        assert list(found.values())[:3] == pytest.approx(published[:3], abs=0.01)
