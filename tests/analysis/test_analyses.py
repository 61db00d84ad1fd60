import numpy as np
import pandas as pd
import pytest

from capstudy.analysis.error_patterns import PATTERNS
from capstudy.analysis.list_diversity import diversity_of
from capstudy.analysis.overlap import extremes, overlap
from capstudy.analysis.repetition import uniqueness
from capstudy.systems.retrieval.stored import Neighbours


@pytest.mark.parametrize(
    ("caption", "error"),
    [
        # The ten captions of Devlin et al.'s Table 5.
        ("a slice of pizza sitting on top of it", "dangling_pronoun"),
        ("a bed with a red blanket on top of it", None),
        ("a black and white bird perched on top of it", "dangling_pronoun"),
        ("a birthday cake with candles on top of it", None),
        ("a little boy that is brushing his teeth with a toothbrush in her mouth", "wrong_gender"),
        ("a little girl brushing her teeth with a toothbrush", None),
        ("a large bed sitting in a bedroom", None),
        ("a bedroom with a bed and a bed", "repeated_attribute"),
        ("a man wearing a bow tie", None),
        ("a man wearing a tie and a tie", "repeated_attribute"),
        ("a black and black dog", "repeated_attribute"),
        ("a black dog and a black cat", None),
        ("a man and a mango", None),
        ("a dog rolls over and over", None),
        ("a dog finds a ball and jumps on it", None),
        ("a man and a woman hold her bag", None),
        ("a dog runs with a", "unfinished"),
        ("a dog in a sea", None),
    ],
)
def test_patterns(caption, error):
    assert [key for key, pattern in PATTERNS.items() if pattern.matches(caption)] == [error] * bool(
        error
    )


def test_overlap_bins_by_hand():
    cosines = np.array(
        [[0.9, 0.1, 0], [0.6, 0.6, 0.6], [0.4, 0.4, 0.4], [0.8, 0.7, 0], [0.5, 0.45, 0.4]]
    )
    overlaps = overlap(Neighbours(cosines, cosines), 2)
    assert overlaps == pytest.approx([0.5, 0.6, 0.4, 0.75, 0.475])
    assert {name: rows.tolist() for name, rows in extremes(overlaps, 0.4).items()} == {
        "least": [2, 4],
        "most": [1, 3],
    }


def test_the_values_of_uniqueness_have_its_mean_and_at_least_its_variance():
    chance = np.random.default_rng(0)
    samples = [chance.zipf(1.3, 400).astype(str).tolist() for _ in range(300)]
    values = list(map(uniqueness, samples))
    shares = [len(set(sample)) / 400 for sample in samples]
    assert [each.mean() for each in values] == pytest.approx(shares)
    assert 0.9 < np.mean([each.var() / 400 for each in values]) / np.var(shares) < 1.5


def test_the_diversity_of_a_list_by_hand():
    captions = ["a dog on a sofa", "a dog on a bed", "a cat"]
    (found,) = diversity_of("m", [pd.DataFrame({"image_id": "1", "caption": captions})])
    assert (found["candidates"], found["words"], found["four_grams"]) == (3, 6, 3)
