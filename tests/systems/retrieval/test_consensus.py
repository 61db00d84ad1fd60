import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.cider.cider_scorer import CiderScorer, cook_refs, cook_test
from samples import split_of
from toolkit import official_scores

from capstudy.errors import InputError
from capstudy.systems.retrieval.consensus import ConsensusFinder, support
from capstudy.systems.retrieval.grid import grid_scores, grid_statistics
from capstudy.systems.retrieval.neighbours import nearest, unit_vectors
from capstudy.systems.retrieval.similarity import similarities

captions = st.lists(st.sampled_from("abcd"), min_size=1, max_size=7).map(" ".join)
images = st.lists(st.lists(captions, min_size=1, max_size=3), min_size=2, max_size=6)


def f_score(one, other):
    total = 0
    for n in range(1, 5):
        a, b = (
            Counter(zip(*(text.split()[i:] for i in range(n)), strict=False))
            for text in (one, other)
        )
        total += 2 * (a & b).total() / max(1, a.total() + b.total())
    return total / 4


@given(images)
def test_every_cell_of_the_grid_is_the_brute_force_consensus(groups):
    train = split_of({str(n): group for n, group in enumerate(groups)})
    neighbours, ks, ms = np.arange(len(groups))[::-1], [1, 2, 50], [1, 3, 50]
    chosen = ConsensusFinder(train, "f-score").choose(neighbours[None], ks, ms)[0]
    for (row, column), caption in np.ndenumerate(chosen):
        pool = [n for n, image in enumerate(train.owners) if image in neighbours[: ks[row]]]
        votes = {
            a: sorted(f_score(train.tokens[a], train.tokens[b]) for b in pool if b != a)[
                -ms[column] :
            ]
            for a in pool
        }
        means = {a: sum(received) / max(1, len(received)) for a, received in votes.items()}
        assert means[caption] == pytest.approx(max(means.values()))


def test_a_large_pool_with_common_and_rare_words_is_the_brute_force_one():
    random = np.random.default_rng(0)
    texts = [" ".join(map(str, random.zipf(1.5, random.integers(1, 12)))) for _ in range(120)]
    finder = ConsensusFinder(
        split_of({str(n): [sentence] for n, sentence in enumerate(texts)}), "f-score"
    )
    expected = np.array([[f_score(a, b) for b in texts] for a in texts])
    np.testing.assert_allclose(similarities(finder.index, np.arange(120)), expected, atol=1e-12)

    ks, ms = [40, 80, 120], [1, 5, 10, 20, 35]
    np.fill_diagonal(expected, -1)
    for (row, column), caption in np.ndenumerate(finder.choose(np.arange(120)[None], ks, ms)[0]):
        sums = np.sort(expected[: ks[row], : ks[row]])[:, -ms[column] :].sum(1)
        assert caption == sums.round(9).argmax()


@given(images)
def test_cider_similarity_is_the_toolkits_with_training_frequencies(groups):
    train = split_of({str(n): group for n, group in enumerate(groups)})
    scorer = CiderScorer()
    scorer.crefs = list(map(cook_refs, groups))
    scorer.compute_doc_freq()
    found = similarities(ConsensusFinder(train, "cider").index, np.arange(len(train.tokens)))
    for a, b in [(0, -1), (-1, 0), (1, 1)]:
        scorer.ctest, scorer.crefs = (
            [cook_test(train.tokens[a])],
            [cook_refs([train.tokens[b]])] * len(groups),
        )
        assert 10 * found[a, b] == pytest.approx(scorer.compute_cider()[0])


def test_the_grids_shards_add_up_to_the_corpus_score():
    train = split_of({"t": ["a b c d e", "b c d a", "e e"]})
    references = [["a b c d", "e a"], ["b c d a e"], ["c e e"]]
    val, chosen = (
        split_of({str(n): group for n, group in enumerate(references)}),
        np.array([0, 1, 2]),
    )
    shards = [
        grid_statistics(chosen[rows, None, None], rows, train, val, ([1], [1]))
        for rows in np.split(chosen, [1])
    ]
    for metric, key in [("bleu", "bleu_4"), ("cider_d", "cider_d")]:
        assert grid_scores(shards)[key][0] == pytest.approx(
            100 * official_scores(metric, references, train.tokens)[key][0]
        )


def test_neighbours_are_exact_and_k_is_clamped(caplog):
    vectors = np.random.default_rng(0).normal(size=(30, 8)) * np.arange(1, 31)[:, None]
    train, queries = np.split(unit_vectors(vectors, []), [20])
    found = nearest(train, queries, 25, threads=1, gpu=False)
    cosines = [
        [a @ b / math.hypot(*a) / math.hypot(*b) for b in vectors[:20]] for a in vectors[20:]
    ]
    assert np.array_equal(found.rows, np.argsort(cosines)[:, ::-1])
    assert "k = 25 is clamped" in caplog.text


@pytest.mark.parametrize("value", [0, np.nan])
def test_a_vector_without_a_direction_names_its_image(value):
    with pytest.raises(InputError, match=r"dog\.jpg is zero or not finite"):
        unit_vectors(np.array([[1, 2], [value, 0]]), ["cat.jpg", "dog.jpg"])


def test_support_is_the_mean_of_the_most_similar_others_and_never_minus_zero():
    similarity = np.array([[1, 0.25, 0.75, 0.5], [0, 1, 0, 0], [1, 0.5, 1, 0], [0, 0, 0.5, 1]])
    found = support(similarity, 2)
    assert found.tolist() == [0.625, 0, 0.75, 0.25]
    assert not np.signbit(found).any()
