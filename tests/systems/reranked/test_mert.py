from itertools import product

import numpy as np
import pandas as pd
import pytest
from samples import split_of
from toolkit import official_scores

from capstudy.metrics.bleu import Bleu
from capstudy.systems.reranked.features import pick
from capstudy.systems.reranked.mert import Candidates, mert
from capstudy.systems.reranked.settings import Mert
from capstudy.systems.reranked.tuning import oracle_captions, tune


def sentences(random, count):
    return [" ".join(random.choice(list("abc"), random.integers(3, 9))) for _ in range(count)]


def small_case(seed, features):
    """Lists of unequal sizes. The last feature is in whole numbers, so many lines are parallel."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 9, 6)
    owners = np.repeat(np.arange(6), sizes)
    bleu = Bleu([sentences(random, 3) for _ in sizes])
    values = random.normal(size=(features, len(owners))).astype(np.float32)
    values[-1] = values[-1].round()
    statistics = bleu.token_statistics(sentences(random, len(owners)), owners).astype(np.float32)
    return Candidates(
        values, statistics, np.append(0, sizes.cumsum()), lambda t: Bleu.scores(t)["bleu_4"]
    )


def scores_at(case, weights):
    """The corpus score for each row of weights, by plain argmax."""
    sums = np.split(weights @ case.features, case.starts[1:-1], axis=1)
    picks = np.column_stack([image_sums.argmax(1) for image_sums in sums]) + case.starts[:-1]
    return case.objective(case.statistics[picks].sum(1))


@pytest.mark.parametrize("seed", range(15))
def test_no_point_of_a_dense_grid_beats_the_line_search(seed):
    case, weights = small_case(seed, 3), np.array([0.7, -0.4, 0.2])
    grid = np.tan(np.linspace(-1.57, 1.57, 40_001))
    for axis, direction in enumerate(np.eye(3)):
        step, score = case.line_search(case.sums(weights), axis)
        assert score == pytest.approx(scores_at(case, weights + step * direction[None])[0])
        assert score == pytest.approx(scores_at(case, weights + grid[:, None] * direction).max())


@pytest.mark.parametrize("seed", range(15))
def test_with_two_features_mert_finds_the_best_of_all_directions(seed):
    case, angles = small_case(seed, 2), np.linspace(0, 2 * np.pi, 40_000)[1:-1]
    weights, scores = mert(case, restarts=8, seed=0)
    best = scores_at(case, np.column_stack([np.cos(angles), np.sin(angles)])).max()
    assert max(scores) == pytest.approx(best, abs=1e-3)
    assert scores_at(case, weights[None])[0] == pytest.approx(max(scores))
    assert np.array_equal(weights, mert(case, restarts=8, seed=0)[0])


def lists_and_references(images, size):
    random = np.random.default_rng(0)
    references, parts = {str(n): sentences(random, 2) for n in range(images)}, []
    for image in range(images):
        captions = sentences(random, size)
        columns = {
            "rank": range(1, size + 1),
            "caption": captions,
            "log_prob": -np.sort(random.random(size)),
        }
        columns |= {
            "length": [len(c.split()) for c in captions],
            "covered": random.integers(0, 14, size),
        }
        parts.append(
            pd.DataFrame(
                {
                    "image": image,
                    "image_id": str(image),
                    **columns,
                    "score:mine": random.random(size),
                }
            )
        )
    return [pd.concat(parts[:2]), pd.concat(parts[2:])], references


@pytest.mark.parametrize(("key", "metric"), [("bleu_4", "bleu"), ("cider_d", "cider_d")])
@pytest.mark.parametrize("length_only", [False, True])
def test_the_saved_weights_pick_captions_with_the_saved_score(key, metric, length_only):
    parts, references = lists_and_references(12, 10)
    record = tune(parts, 120, split_of(references), Mert(tune_for=key, restarts=3), length_only)
    picked = list(pick(parts, record["weights"]).values())
    assert len(record["weights"]) == (2 if length_only else 16)
    assert record["validation"] == pytest.approx(
        100 * official_scores(metric, list(references.values()), picked)[key][0]
    )


def test_the_ceiling_in_cider_is_the_best_of_all_choices():
    parts, references = lists_and_references(4, 3)
    truths, lists = (
        list(references.values()),
        pd.concat(parts).groupby("image")["caption"].agg(list),
    )
    best = max(
        product(*lists), key=lambda picks: official_scores("cider_d", truths, picks)["cider_d"][0]
    )
    assert oracle_captions(lambda: parts, split_of(references), "cider_d") == list(best)
