"""The metrics that run a model, beside their formulas on one image and one text at a time."""

import csv
import io
import json
import shutil
import sys

import bert_score
import numpy as np
import pytest
import torch
import transformers
from graph import Workspace
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import capstudy
from capstudy import InputError, Scorer, Statistics
from capstudy.cli.app import app
from capstudy.metrics.catalogue import TUNED_WITH
from capstudy.metrics.embeddings import encoders, networks
from capstudy.metrics.embeddings.networks import Network
from capstudy.metrics.embeddings.pieces import pieces
from capstudy.metrics.embeddings.siglip import RefSiglip
from capstudy.metrics.models import chosen_models

CAPTIONS = ["A dog runs.", "the cat", "a man sits on a red bus", "blue", "an x", "zq"]
REFERENCES = [[f"a {word} runs", f"The {word} and a man."] for word in CAPTIONS]
ALL = ["siglip", "refsiglip", "clipscore", "refclipscore", "bertscore"]


@pytest.fixture(autouse=True)
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPSTUDY_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images/val").mkdir(parents=True)
    files = [tmp_path / f"images/val/COCO_val2014_{n:012d}.png" for n in range(len(CAPTIONS))]
    for seed, file in enumerate(files):
        colours = np.random.default_rng(seed).integers(256, size=(2, 3, 3), dtype=np.uint8)
        Image.fromarray(colours).resize((60, 40)).save(file)
    return files


@pytest.fixture
def encoded(monkeypatch):
    """Every image and text that goes through a network."""
    seen = []
    for name in ("images", "texts"):

        def counting(self, items, method=getattr(Network, name)):  # noqa: B008
            for item, vectors in zip(items, method(self, items), strict=True):
                seen.append(item)
                yield vectors

        monkeypatch.setattr(Network, name, counting)
    return seen


def scores(metric, models, paths, captions=CAPTIONS):
    scorer = Scorer(REFERENCES, [metric], paths=paths, models=models)
    return scorer.statistics(captions).per_image()[metric] / 100


def plain(folder, texts, paths, **padding):
    """Unit vectors of each text and its image, from the model's own forward pass."""
    model = transformers.AutoModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    with torch.no_grad():
        outputs = [
            model(
                **tokenizer([text], return_tensors="pt", **padding),
                **processor(images=Image.open(path), return_tensors="pt"),
            )
            for text, path in zip(texts, paths, strict=True)
        ]
    return (
        torch.cat([output[name] for output in outputs]) for name in ("text_embeds", "image_embeds")
    )


def test_siglip_is_the_unclipped_cosine_of_padded_texts(tiny_models, paths):
    texts, images = plain(tiny_models["siglip"], CAPTIONS, paths, padding="max_length")
    cosines = (texts * images).sum(1).numpy()
    assert cosines.min() < 0
    assert scores("siglip", tiny_models, paths) == pytest.approx(cosines, abs=1e-5)


def test_clipscore_and_refclipscore_follow_the_paper(tiny_models, paths):
    def vectors(texts):
        return plain(tiny_models["clip"], [f"A photo depicts {text}" for text in texts], paths)

    texts, images = vectors(CAPTIONS)
    cosines = (texts * images).sum(1).numpy()
    assert cosines.min() < 0 < cosines.max()
    seen = 2.5 * cosines.clip(0)
    said = [(next(vectors(column)) * texts).sum(1) for column in zip(*REFERENCES, strict=True)]
    said = np.max(said, axis=0).clip(0)
    assert scores("clipscore", tiny_models, paths) == pytest.approx(seen, abs=1e-5)
    harmonic = 2 * seen * said / (seen + said)
    assert scores("refclipscore", tiny_models, paths) == pytest.approx(harmonic, abs=1e-5)


def test_refsiglip_is_a_logistic_regression_on_three_cosines(tiny_models, paths):
    model = transformers.AutoModel.from_pretrained(tiny_models["sentence"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["sentence"])

    def vector(text):
        return model(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1).detach()

    expected = []
    for caption, references, seen in zip(
        CAPTIONS, REFERENCES, scores("siglip", tiny_models, paths), strict=True
    ):
        said = [
            torch.cosine_similarity(vector(caption), vector(text)).item() for text in references
        ]
        expected.append(np.dot(RefSiglip.weights, [seen, np.mean(said), max(said)]))
    found = scores("refsiglip", tiny_models, paths)
    assert np.log(found / (1 - found)) - RefSiglip.bias == pytest.approx(expected, abs=1e-3)


def test_bertscore_equals_its_package(tiny_models, tmp_path):
    """Under transformers 5 the package's request for a leading space is ignored, so it is saved."""
    folder = shutil.copytree(tiny_models["bertscore"].removesuffix(":1"), "spaced")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    tokenizer.save_pretrained(folder)
    captions = [*CAPTIONS[1:], "a dog " * 50]
    *_, expected = bert_score.score(captions, REFERENCES, model_type=folder, num_layers=1)
    found = scores("bertscore", tiny_models, None, captions)
    assert found == pytest.approx(expected.numpy(), abs=1e-5)


def test_vectors_are_computed_once_for_all_systems_and_scorers(tiny_models, paths, encoded):
    first = scores("refclipscore", tiny_models, paths)
    assert len(encoded) == 6 + 6 + 12
    copies = [shutil.copy(path, f"copy-{n}.png") for n, path in enumerate(paths)]
    moved = {"clip": shutil.copytree(tiny_models["clip"], "moved")}
    encoded.clear()
    second = scores("refclipscore", moved, copies, [*CAPTIONS[:5], "a new one"])
    assert encoded == ["a new one"]
    assert second[:5].tolist() == first[:5].tolist()

    Image.new("RGB", (9, 9)).save(paths[0])
    scores("clipscore", tiny_models, paths)
    assert encoded == ["a new one", paths[0]]


def test_other_weights_or_images_give_another_signature(tiny_models, paths):
    def made(folder, files=paths):
        return Scorer(None, ["clipscore"], paths=files, models={"clip": folder})

    model = transformers.AutoModel.from_pretrained(shutil.copytree(tiny_models["clip"], "other"))
    usual, scored = made("other").signature, made("other").statistics(CAPTIONS).scores()
    assert usual == made(tiny_models["clip"], paths[::-1]).signature
    assert usual != made("other", [paths[1], *paths[1:]]).signature
    model.text_projection.weight.data *= -1
    model.save_pretrained("other")
    assert usual != made("other").signature
    assert scored != made("other").statistics(CAPTIONS).scores()


def test_a_hub_model_is_named_with_its_commit(tiny_models, paths, tmp_path, monkeypatch):
    commit, repository = "ab" * 20, tmp_path / "hub/models--own--clip"
    shutil.copytree(tiny_models["clip"], repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("own/clip", f"own/clip@{commit}"):
        scorer = Scorer(None, ["clipscore"], paths=paths, models={"clip": name})
        assert "|clip:own/clip@abababababab|" in scorer.signature
    found = scorer.statistics(CAPTIONS).per_image()["clipscore"] / 100
    assert found == pytest.approx(scores("clipscore", tiny_models, paths))
    with pytest.raises(InputError, match=r"'own/absent' cannot be loaded(.|\n)*a local copy"):
        Scorer(None, ["clipscore"], paths=paths, models={"clip": "own/absent"})


def test_a_stopped_run_resumes_and_a_damaged_part_is_made_again(
    tiny_models, paths, encoded, monkeypatch, tmp_path, caplog
):
    def stopping(self, items, method=Network.images):
        yield from method(self, items[:5])
        raise KeyboardInterrupt

    monkeypatch.setattr(encoders, "_ITEMS_A_PART", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Network, "images", stopping)
        with pytest.raises(KeyboardInterrupt):
            scores("siglip", tiny_models, paths)
    encoded.clear()
    whole = scores("siglip", tiny_models, paths)
    assert [item for item in encoded if item in paths] == paths[4:]
    part = next(tmp_path.glob("cache/vectors/*/images/*.safetensors"))
    part.write_bytes(part.read_bytes()[:-9])
    for _ in range(2):
        assert scores("siglip", tiny_models, paths) == pytest.approx(whole, abs=1e-6)
    assert len(encoded) == 2 + 6 + 2
    assert "is damaged" in caplog.text


def test_long_and_empty_captions_are_counted(tiny_models, paths, caplog):
    # The tiny SigLIP has a token for each letter, one that starts the text and one that ends it.
    captions = ["a" * 62, "a" * 63, "a" * 99, "...", "", "a dog"]
    references = [["a" * 99], *REFERENCES[1:]]
    scorer = Scorer(references, ["siglip", "bertscore"], paths=paths, models=tiny_models)
    scorer.statistics(captions, "mine").save("scores.parquet")
    stored = Statistics.load("scores.parquet")
    (note,) = stored.notes()["bertscore"]
    assert note.endswith("1 of 6 captions, and a reference of 1 of 6 images.")
    assert "siglip" not in stored.notes()
    assert f"mine: {note}" in caplog.text
    assert stored.subset([4, 5]).notes() == {}
    assert all(
        values[3:5].tolist() == [0, 0] != values[:2].tolist()
        for values in stored.per_image().values()
    )


def test_faulty_images_are_named_before_any_model_loads(tiny_models, paths, monkeypatch):
    monkeypatch.setattr(Network, "__init__", lambda *_: pytest.fail("A model was loaded."))
    results, options = dict(enumerate(CAPTIONS)), {"models": tiny_models, "metrics": ALL}
    references = dict(enumerate(REFERENCES))
    paths[1].write_text("no picture")
    paths[4].write_text("")
    with pytest.raises(InputError, match=r"001.png \(not a picture.*004.png \(the file is empty"):
        capstudy.score(results, references, images="images", **options)
    paths[2].unlink()
    with pytest.raises(InputError, match=r"002.png \(No such file"):
        Scorer(REFERENCES, paths=paths, **options)
    with pytest.raises(InputError, match=r"no file for 1 of the 6 images: 2\."):
        capstudy.score(results, references, images="images", **options)
    shutil.copy(paths[0], "images/0.jpg")
    shutil.copy(paths[0], "images/0.png")
    with pytest.raises(InputError, match="image 0 has no file of its own"):
        capstudy.score(results, references, images="images", **options)


@pytest.mark.parametrize(
    ("metric", "models", "message"),
    [
        ("siglip", {"siglip": "{clip}"}, "is a clip model, not a siglip model"),
        ("bertscore", {"bertscore": "{clip}:1"}, "not a text encoder"),
        ("bertscore", {"bertscore": "{sentence}"}, "Say which layer"),
        ("bertscore", {"bertscore": "{sentence}:3"}, "has 2 layers, not 3"),
        ("siglip", {"siglip": "images"}, "holds no .safetensors"),
        ("clipscore", {"clipscore": "{clip}"}, "No metric has a model 'clipscore'"),
    ],
)
def test_a_wrong_model_is_refused(tiny_models, paths, metric, models, message):
    with pytest.raises(InputError, match=message):
        scores(
            metric, {role: source.format(**tiny_models) for role, source in models.items()}, paths
        )


def test_the_command_needs_no_references_and_marks_a_tuned_system(tiny_models, paths, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(dict(enumerate(CAPTIONS))))
    named = {path.name: "a" * 99 for path in paths}
    (tmp_path / "two.json").write_text(json.dumps(named))
    command = [
        "score",
        "one.json",
        "two.json",
        "--metrics",
        "SigLIP,clipscore",
        "--baseline",
        "one",
    ]
    command += [f"--model={role}={folder}" for role, folder in tiny_models.items()]
    command += ["--images", "images", "--tuned-with", "one=clip"]

    def printed(form):
        return CliRunner().invoke(app, [*command, "--format", form], catch_exceptions=False).stdout

    one, two = json.loads(printed("json"))["systems"]
    expected = 100 * scores("siglip", tiny_models, paths).mean()
    assert one["scores"]["siglip"] == pytest.approx(expected)
    assert one["intervals"]["siglip"][0] < expected < one["intervals"]["siglip"][1]
    assert list(two["against_baseline"]) == ["siglip", "clipscore"]
    assert one["notes"] == {"clipscore": [TUNED_WITH]}
    one, two = csv.DictReader(io.StringIO(printed("csv")))
    assert one["notes"] == f"clipscore: {TUNED_WITH}"
    assert "6 of 6 captions" in two["notes"]
    assert "Scored on 6 images" in printed("table")
    assert all("flatters" in printed(form) for form in ("table", "latex"))

    # Every vector is stored by now, so a new process has no use for torch.
    program = (
        f"import sys; from capstudy.cli.app import app; app({command}, standalone_mode=False);"
        "print('torch' in sys.modules)"
    )
    assert Workspace(tmp_path).call(sys.executable, "-c", program).stdout.endswith("False\n")


def test_what_a_metric_lacks_is_named(tiny_models, paths):
    with pytest.raises(InputError, match="References are needed for bleu, refclipscore"):
        capstudy.score({1: "a"}, metrics=["bleu", "siglip", "refclipscore"], images="images")
    with pytest.raises(InputError, match=r"siglip needs the images' files.*--images"):
        capstudy.score({1: "a"}, metrics="siglip")
    with pytest.raises(InputError, match="siglip gives no rewards"):
        Scorer(None, ["siglip"], paths=paths, models=tiny_models).rewards([0], ["a"])


def test_another_language_needs_a_model_of_the_users_choice(tiny_models):
    metrics, models = [*ALL, "chair", "diversity"], {"bertscore": tiny_models["bertscore"]}
    found = capstudy.compare(
        {"one": {1: "Ein Hund läuft."}},
        {1: ["Ein Hund."]},
        metrics=metrics,
        models=models,
        language="de",
    )
    assert list(found.missing) == [*ALL[:4], "chair"]
    assert found.systems["one"].scores["caption_length"] == 3
    assert 0 < found.systems["one"].scores["bertscore"] < 100


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_scores_of_the_cpu(tiny_models, paths, monkeypatch):
    found = {}
    for device in ("cpu", "auto"):
        monkeypatch.setenv("CAPSTUDY_CACHE", device)
        scorer = Scorer(REFERENCES, ALL, paths=paths, models=tiny_models, device=device)
        found[device] = scorer.statistics(CAPTIONS).scores()
    assert found["auto"] == pytest.approx(found["cpu"], abs=0.2)


def test_siglip_reads_small_letters_also_where_its_tokenizer_keeps_capitals(
    tiny_models, paths, tmp_path
):
    folder = shutil.copytree(tiny_models["siglip"], tmp_path / "cased")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, do_lower_case=False)
    tokenizer.save_pretrained(folder)
    loud = [caption.upper() for caption in CAPTIONS]
    assert tokenizer(loud)["input_ids"] != tokenizer(list(map(str.lower, loud)))["input_ids"]
    scorer = capstudy.Scorer(None, ["siglip"], paths=paths, models={"siglip": folder})
    expected = scores("siglip", tiny_models, paths)
    assert scorer.statistics(loud).per_image()["siglip"] / 100 == pytest.approx(expected, abs=1e-5)


def test_siglip_reads_a_long_caption_whole_as_the_mean_of_its_pieces(tiny_models, paths):
    first, second, other = (
        "a man sits on a red bus and runs in a blue square.",
        "the cat runs on a red circle and a dog sits.",
        "a blue photo depicts a man and the red bus.",
    )
    captions = [first, second, f"{first} {second}", f"{first} {other}", "a", "a"]
    found = scores("siglip", tiny_models, [paths[0]] * 6, captions)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["siglip"])
    lengths = [len(tokenizer(text)["input_ids"]) for text in captions[:3]]
    assert max(lengths[:2]) <= 64 < lengths[2]
    assert found[2] == pytest.approx(np.average(found[:2], weights=lengths[:2]), abs=1e-6)
    assert found[2] != pytest.approx(found[3], abs=1e-4)


def test_a_stored_vector_of_a_texts_beginning_is_not_used_for_the_whole(
    tiny_models, paths, monkeypatch
):
    captions = ["a dog runs. " * 9 + "a cat", *CAPTIONS[1:]]
    with monkeypatch.context() as earlier:
        earlier.setattr(encoders, "READ_WHOLE", ())
        earlier.setattr(networks, "READ_WHOLE", ())
        cut = scores("siglip", tiny_models, paths, captions)
    whole = scores("siglip", tiny_models, paths, captions)
    assert (whole == cut).tolist() == [False, *[True] * 5]


@given(st.text("ab .!\u3002", max_size=60), st.integers(1, 20))
@settings(derandomize=True, suppress_health_check=list(HealthCheck))
def test_pieces_fit_and_lose_nothing(text, window):
    found = pieces(text.strip(), lambda piece: len(piece) <= window)
    assert max(map(len, found)) <= window
    assert "".join(found).replace(" ", "") == text.replace(" ", "")


def test_clip_crops_as_its_own_code_does(tiny_models):
    network = Network(chosen_models(tiny_models)["clip"], "cpu")
    # At this shape the crop's offset is 7.5, which CLIP's code rounds up.
    image = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(64, 94, 3), dtype=np.uint8)
    )
    expected = np.asarray(image.resize((47, 32), Image.BICUBIC).crop((8, 0, 40, 32))) / 255
    expected = (expected - network.processor.image_mean) / network.processor.image_std
    assert network._pixels(image).permute(1, 2, 0).numpy() == pytest.approx(expected, abs=1e-5)
