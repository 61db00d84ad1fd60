import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import CHRF

from capstudy import Scorer

sentences = st.lists(st.sampled_from(["ein", "hund", "hunde", "läuft", "狗", "a"]), max_size=7)
references = st.lists(sentences.filter(bool).map(" ".join), min_size=1, max_size=3)


@given(st.lists(st.tuples(references, sentences.map(" ".join)), min_size=1, max_size=5))
def test_chrf_is_sacrebleus(corpus):
    groups, captions = map(list, zip(*corpus, strict=True))
    found = Scorer(groups, ["chrf"], language="de").statistics(captions)
    each = [CHRF().sentence_score(caption, group).score for group, caption in corpus]
    streams = [[(*group, None, None)[n] for group in groups] for n in range(3)]
    assert found.per_image()["chrf"] == pytest.approx(each)
    assert found.scores()["chrf"] == pytest.approx(CHRF().corpus_score(captions, streams).score)


def test_case_and_punctuation_earn_nothing():
    found = Scorer([["A dog runs."]], ["chrf"]).statistics(["a dog runs"])
    assert found.scores() == {"chrf": pytest.approx(100)}
