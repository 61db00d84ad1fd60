import tracemalloc

import numpy as np
import pytest
from pycocoevalcap.cider.cider_scorer import CiderScorer
from toolkit import official_scores

from capstudy import InputError, Scorer
from capstudy.metrics import scoring

WORDS = ["a", "the", "dog", "cat", "runs", "sits", "on", "grass", "red", "sofa"]


def sentences(random, count, words=WORDS):
    return [" ".join(random.choice(words, random.integers(1, 9))) for _ in range(count)]


def toolkit_cider(corpus, references, captions):
    """pycocoevalcap's CIDEr-D of some pairs, with the document frequencies of a corpus."""
    whole, batch = CiderScorer(), CiderScorer()
    for group in corpus:
        whole += (None, group)
    whole.compute_doc_freq()
    for pair in zip(captions, references, strict=True):
        batch += pair
    # The toolkit takes the number of documents from the length of this list.
    batch.crefs += [[]] * (len(corpus) - len(captions))
    batch.document_frequency = whole.document_frequency
    return 100 * np.array(batch.compute_cider())


@pytest.mark.parametrize("own_corpus", [False, True])
def test_rewards_are_the_toolkits_scores_with_the_corpus_frequencies(own_corpus, monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_NEW_WORDS", 3)
    random = np.random.default_rng(0)
    references, corpus = ([sentences(random, 3) for _ in range(40)] for _ in range(2))
    scorer = Scorer(references, ids=range(100, 140), corpus=corpus if own_corpus else None)
    for batch in range(4):
        rows = random.integers(40, size=6).repeat(5)
        captions = sentences(random, 30, [*WORDS, *(f"new{batch}x{n}" for n in range(3))])
        groups = [references[row] for row in rows]
        rewards = scorer.rewards(100 + rows, [caption.upper() + "." for caption in captions])
        expected = toolkit_cider(corpus if own_corpus else references, groups, captions)
        np.testing.assert_allclose(rewards["cider_d"], expected, atol=1e-9)
        for metric in ("bleu", "rouge_l"):
            for key, (_, each) in official_scores(metric, groups, captions).items():
                np.testing.assert_allclose(rewards[key], 100 * each, atol=1e-7)


def test_an_empty_caption_earns_nothing_and_logs_nothing(caplog):
    rewards = Scorer([["a dog"], ["a cat"]]).rewards([1, "1", 0], ["", "...", "a dog"])
    assert all(scores[0] == scores[1] == 0 < scores[2] for scores in rewards.values())
    assert not caplog.text


def test_new_words_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_NEW_WORDS", 500)
    scorer = Scorer([["a dog"], ["a cat"]], ["cider_d"])

    def memory_after(batches):
        for batch in batches:
            scorer.rewards([0], [" ".join(f"w{batch}x{n}" for n in range(200))])
        # The tokenizer's own cache has a limit too.
        ours = tracemalloc.Filter(True, "*/sentences.py")
        return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces([ours]).traces)

    scorer.rewards([0], ["a dog"])
    tracemalloc.start()
    try:
        early, late = memory_after(range(6)), memory_after(range(6, 60))
    finally:
        tracemalloc.stop()
    assert late < 2 * early


@pytest.mark.parametrize(
    ("references", "ids", "images", "message"),
    [
        (2, None, [2], "no references for image 2"),
        (2, None, [-1], "no references for image -1"),
        (2, None, [0, 1], "list of 2 captions"),
        (2, [7, "7"], [7], "an id of its own"),
        (1, None, [0], "cider_d gives no rewards: with one image"),
    ],
)
def test_faults_are_named(references, ids, images, message):
    with pytest.raises(InputError, match=message):
        Scorer([["a dog"]] * references, ["cider_d"], ids=ids).rewards(images, ["a dog"])
