"""The references' tokens and stems are kept by content, and scores do not depend on that."""

import pytest

import capstudy
from capstudy.metrics import scoring
from capstudy.metrics.meteor import scorer as meteor

REFERENCES = [
    ["A man's dog is skateboardinged.", "The automobile stops."],
    ["Two kittens sleep on a café sofa.", "Cats are sleeping."],
]
CAPTIONS = ["A car and a skateboardingeds dog.", "A cat sleeps on a couch."]


def scores(references, **options):
    return capstudy.Scorer(references, **options).statistics(CAPTIONS).scores()


@pytest.fixture
def keep_all(tmp_path, monkeypatch):
    def start():
        monkeypatch.setattr("capstudy.store.memo.cache_folder", lambda: tmp_path)
        monkeypatch.setattr(scoring, "FEWEST_KEPT", 0)
        monkeypatch.setattr(meteor, "FEWEST_KEPT", 0)

    return start


def test_a_later_run_reads_what_was_kept_and_scores_the_same(keep_all, tmp_path, monkeypatch):
    expected = scores(REFERENCES)
    keep_all()
    assert scores(REFERENCES) == expected
    files = {file: file.stat().st_ino for file in tmp_path.glob("*/*")}
    assert sorted(file.parent.name for file in files) == ["meteor-words", "tokens"]

    looked_up, synsets = [], meteor.synsets
    monkeypatch.setattr(meteor, "synsets", lambda word: looked_up.append(word) or synsets(word))
    assert scores(REFERENCES, threads=2) == expected
    assert looked_up == ["car", "and", "skateboardingeds", "cat", "sleeps", "couch"]
    assert {file: file.stat().st_ino for file in tmp_path.glob("*/*")} == files


def test_edited_references_and_damaged_files_are_prepared_anew(keep_all, tmp_path):
    edited = [REFERENCES[0], ["Two kittens sleep on a café table.", "Cats are sleeping."]]
    expected = [scores(REFERENCES), scores(edited)]
    assert expected[0] != expected[1]
    keep_all()
    assert [scores(REFERENCES), scores(edited)] == expected
    for file in tmp_path.glob("*/*"):
        file.write_bytes(file.read_bytes()[:70])
    assert [scores(REFERENCES), scores(edited)] == expected


def test_a_corpus_gives_the_same_scores_on_two_threads():
    corpus = [["a dog runs"], ["a cat sleeps"], ["new words only here"]]
    assert scores(REFERENCES, corpus=corpus, threads=2) == scores(REFERENCES, corpus=corpus)
