"""The Python API of release 0.1.0: its names, its signatures, and the manual's calls."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest

import capstudy

NAMES = [
    "Caption", "Captioner", "InputError", "Scorer", "Statistics", "compare", "score", "tokenize",
]  # fmt: skip
METRICS = ("bleu", "meteor", "rouge_l", "cider_d")
# Each signature is written as that of a lambda. `compare` and `score` also hand keywords on to
# `Scorer`, which a test holds by passing them.
SIGNATURES = {
    "tokenize": lambda caption: None,
    "score": lambda results, references: None,
    "compare": lambda systems, references, *, metrics=METRICS, baseline=None, training=None, \
        corpus=None, resamples=1000, seed=0: None,
    "Scorer": lambda references, metrics=METRICS, official=False, *, ids=None, corpus=None, \
        java=None, corenlp=None, threads=1: None,
    "Scorer.statistics": lambda self, captions, name="": None,
    "Statistics": lambda arrays, missing, signature, images: None,
    "Statistics.scores": lambda self: None,
    "Statistics.per_image": lambda self: None,
    "Statistics.subset": lambda self, rows: None,
    "Statistics.merge": lambda self, other: None,
    "Statistics.intervals": lambda self, seed=0, resamples=1000: None,
    "Statistics.compare": lambda self, baseline, seed=0, resamples=1000: None,
    "Statistics.save": lambda self, path, source="": None,
    "Statistics.load": lambda path: None,
    "Caption": lambda photograph, text, words=None, image_id=None: None,
    "Captioner": lambda study, system=None, *, results="results", device=None: None,
    "Captioner.caption": lambda self, photographs, *, words=False, skip_unreadable=False: None,
}  # fmt: skip

REFERENCES = {1: ["A dog runs."], 2: ["A cat sits."]}
SYSTEMS = {"a": {1: "a dog", 2: "a cat"}, "b": {1: "dog", 2: "cats"}}
SCORES_OF_A = {
    "bleu_1": 60.65306594,
    "bleu_2": 60.65306593,
    "bleu_3": 0.6065306594,
    "bleu_4": 0.06065306594,
    "meteor": 29.17066638,
    "rouge_l": 77.21518987,
    "cider_d": 348.6768700,
}
SIGNATURE = (
    f"capstudy:{capstudy.__version__}|scorer:built-in|tokenizer:ptb|images:2|references:1|"
    "digest:ead009b3|metrics:bleu,meteor,rouge_l,cider_d"
)


def released_part(scores):
    return {key: scores[key] for key in SCORES_OF_A}


def fields(signature):
    return set(signature.split("|"))


def test_every_name_is_still_public():
    assert set(NAMES) <= set(capstudy.__all__)
    assert all(callable(getattr(capstudy, name)) for name in NAMES)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_has_gained_optional_arguments_at_most(name):
    released = inspect.signature(SIGNATURES[name]).parameters
    present = inspect.signature(attrgetter(name)(capstudy)).parameters
    assert released.keys() - present.keys() == set()
    for key, old in released.items():
        assert present[key].kind == old.kind, key
        # A required argument may become optional.
        assert old.default in (old.empty, present[key].default), key
    positional = [key for key, old in released.items() if old.kind is old.POSITIONAL_OR_KEYWORD]
    assert list(present)[: len(positional)] == positional
    for new in (present[key] for key in present.keys() - released.keys()):
        assert new.default is not new.empty or new.kind in (new.VAR_KEYWORD, new.VAR_POSITIONAL)


def test_tokenize():
    assert capstudy.tokenize("A man's dog.") == "a man 's dog"


def test_score_reads_files(tmp_path):
    mine = [{"image_id": image, "caption": text} for image, text in SYSTEMS["a"].items()]
    references = {
        "images": [{"id": image} for image in REFERENCES],
        "annotations": [
            {"id": image, "image_id": image, "caption": text}
            for image, (text,) in REFERENCES.items()
        ],
    }
    (tmp_path / "mine.json").write_text(json.dumps(mine))
    (tmp_path / "references.json").write_text(json.dumps(references))
    scores = capstudy.score(str(tmp_path / "mine.json"), tmp_path / "references.json")
    assert released_part(scores) == pytest.approx(SCORES_OF_A)


def test_score_and_compare_take_every_documented_keyword():
    mine, references = {1: "a dog"}, {1: ["A dog runs."]}
    options = {
        "metrics": ["cider_d"],
        "baseline": None,
        "training": {7: ["A dog."]},
        "corpus": {**REFERENCES, 3: ["A dog sits."]},
        "resamples": 10,
        "seed": 1,
        "official": False,
        "java": None,
        "corenlp": None,
        "threads": 1,
    }
    assert capstudy.score(mine, references, **options) == pytest.approx({"cider_d": 170.7329419})
    compared = capstudy.compare({"mine": mine}, references, **options).systems["mine"]
    assert compared.scores == pytest.approx({"cider_d": 170.7329419})
    assert compared.seen_in_training == 100


def test_compare_gives_the_released_fields_and_figures():
    both = capstudy.compare(SYSTEMS, REFERENCES, baseline="a")
    assert fields(f"{SIGNATURE}|resamples:1000|seed:0") <= fields(both.signature)
    assert (both.baseline, both.image_ids, both.reference_images) == ("a", ["1", "2"], 2)
    assert (list(both.systems), both.missing) == (["a", "b"], {})
    assert released_part(both.systems["a"].scores) == pytest.approx(SCORES_OF_A)
    assert both.systems["a"].against_baseline == {}

    other = both.systems["b"]
    assert (other.name, other.unique, other.seen_in_training) == ("b", 100, None)
    assert other.intervals["cider_d"] == pytest.approx((0, 167.2235888))
    assert isinstance(other.statistics, capstudy.Statistics)
    difference = other.against_baseline["cider_d"]
    delta, low, high, p_value = difference
    assert (delta, low, high) == pytest.approx((-265.0650756, -348.6768700, -181.4532812))
    assert (difference.delta, difference.low, difference.high) == (delta, low, high)
    assert difference.p_value == p_value == pytest.approx(1 / 1001)


def test_a_scorer_gives_the_released_statistics(tmp_path):
    scorer = capstudy.Scorer(list(REFERENCES.values()))
    assert fields(SIGNATURE) <= fields(scorer.signature)
    assert scorer.missing == {}
    first, second = (scorer.statistics(list(captions.values())) for captions in SYSTEMS.values())
    assert released_part(first.scores()) == pytest.approx(SCORES_OF_A)
    assert (first.images, first.missing, first.signature) == (2, {}, scorer.signature)
    assert [len(first.arrays[metric]) for metric in METRICS] == [2] * 4
    assert list(second.per_image()["rouge_l"]) == pytest.approx([45.86466165, 0])
    assert second.intervals()["meteor"] == pytest.approx((0, 18.75))
    assert second.subset([0]).scores()["cider_d"] == pytest.approx(167.2235888)
    assert second.compare(first)["meteor"].delta == pytest.approx(-19.79566638)
    second.save(tmp_path / "second.parquet")
    assert capstudy.Statistics.load(tmp_path / "second.parquet").scores() == second.scores()


def test_statistics_merge():
    bleu, rouge = (
        capstudy.Scorer(list(REFERENCES.values()), [metric]).statistics(["a dog", "a cat"])
        for metric in ("bleu", "rouge_l")
    )
    assert bleu.merge(rouge).scores() == bleu.scores() | rouge.scores()


def test_a_captioner_gives_the_released_fields(small):
    captioner = capstudy.Captioner("small", results=small.results.parent, device="cpu")
    assert captioner.system == "lstm-a3"
    scene = next(small.folder.glob("results/_data/*/scenes/images/scene-test-0003.png"))
    (found,) = captioner.caption([str(scene)], words=True)
    assert isinstance(found, capstudy.Caption)
    assert (found.photograph, found.image_id) == (Path(scene), scene.name)
    assert isinstance(found.text, str)
    assert len(found.words) == 10
    assert captioner.caption(scene)[0].words is None


def test_bad_input_raises_input_error(tmp_path):
    with pytest.raises(capstudy.InputError):
        capstudy.score({3: "a bird"}, REFERENCES)
    with pytest.raises(capstudy.InputError):
        capstudy.Captioner("absent", results=tmp_path)
