"""The GPU against the CPU."""

import copy

import faiss
import numpy as np
import pytest
import torch
from PIL import Image
from samples import small_inputs, small_model, split_of

from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.bags import ImageBags
from capstudy.features.detector.train import Detection, Labelled, tunable_detector
from capstudy.features.extraction import extract
from capstudy.features.settings import BackboneSettings, DetectorSettings
from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.ensemble import Ensemble
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.rescoring import caption_log_probs
from capstudy.systems.neural.self_critical import SelfCriticism
from capstudy.systems.neural.settings import Network, Search, SelfCritical
from capstudy.systems.neural.train import train_captioner
from capstudy.systems.reranked.dmsm.train import Pairs, train_dmsm
from capstudy.systems.reranked.settings import DmsmSettings
from capstudy.systems.retrieval.neighbours import nearest, try_faiss_gpu, unit_vectors
from capstudy.text.vocabulary import END, Vocabulary
from capstudy.training.checkpoint import Checkpoint
from capstudy.training.device import mixed_precision, try_gpu
from capstudy.training.loop import fit

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
DEVICES = [torch.device("cpu"), torch.device("cuda")]
CAPTIONS = split_of({"1": ["a b", "a b c"], "2": ["c c a"], "3": ["b", "b a"]})
RECIPE = {"epochs": 5, "batch_size": 5, "learning_rate": 0.01}


def arrays(system):
    return {kind: values.numpy() for kind, values in small_inputs(system).items()}


def test_the_check_before_a_run_passes():
    assert try_gpu() is None


@pytest.mark.parametrize("system", ARCHITECTURES)
def test_search_and_rescoring(system):
    model = small_model(system), Vocabulary("abc"), arrays(system)
    cpu, gpu = (decode(*model, Search(max_length=5), device) for device in DEVICES)
    assert gpu["caption"].tolist() == cpu["caption"].tolist()
    cpu, gpu = (
        caption_log_probs(*model, CAPTIONS.tokens, CAPTIONS.owners, device) for device in DEVICES
    )
    assert gpu == pytest.approx(cpu, abs=0.05)


@pytest.mark.parametrize("system", ARCHITECTURES)
def test_training_a_captioner(system):
    network = Network(embedding=16, hidden=16, input_dropout=0, output_dropout=0, training=RECIPE)
    sizes = {kind: rows.shape[-1] for kind, rows in arrays(system).items()}
    config = ModelConfig(system=system, network=network, sizes=sizes, words=list("abc"))
    corpora = (Corpus(CAPTIONS, arrays(system), Vocabulary("abc"), device) for device in DEVICES)
    cpu, gpu = (train_captioner(config, own, own, 1)[1]["val_loss"].tolist() for own in corpora)
    # The two devices draw different regions.
    assert gpu == pytest.approx(cpu, abs=0.3 if system == "hard-attention" else 0.05)


def test_an_ensemble():
    members = [small_model("soft-attention", seed=seed) for seed in (0, 1)]
    model = Ensemble(members), Vocabulary("abc"), arrays("soft-attention")
    cpu, gpu = (decode(*model, Search(max_length=5), device) for device in DEVICES)
    assert gpu["caption"].tolist() == cpu["caption"].tolist()


def test_resuming_from_a_checkpoint(tmp_path):
    """The second run finds the checkpoint of the last step, before its epoch's validation."""
    network = Network(embedding=16, hidden=16, training=RECIPE)
    config = ModelConfig(system="lstm", network=network, sizes={"image": 5}, words=list("abc"))
    corpus = Corpus(CAPTIONS, arrays("lstm"), Vocabulary("abc"), DEVICES[1])
    checkpoint = Checkpoint(tmp_path / "checkpoint", "same", seconds=0)
    unbroken, resumed = (
        train_captioner(config, corpus, corpus, seed, checkpoint)[0] for seed in (1, 2)
    )
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_self_critical_training():
    def cider(device):
        model = small_model("lrcn", spread=0.4).requires_grad_()
        model.output.bias.data[:END] = -1e9
        corpus = Corpus(CAPTIONS, arrays("lrcn"), Vocabulary("abc"), device)
        settings = SelfCritical(samples=50, max_length=4, training={**RECIPE, "epochs": 40})
        task = SelfCriticism(model, Vocabulary("abc"), corpus, corpus, settings)
        return -fit(task, settings.training, 1, device)["val_loss"].min()

    # The two devices draw different captions.
    cpu, gpu = map(cider, DEVICES)
    assert gpu == pytest.approx(cpu, rel=0.3)


def test_training_the_dmsm():
    pairs, settings = (
        Pairs(CAPTIONS, arrays("lstm")["image"]),
        DmsmSettings(width=16, dropout=0, training=RECIPE),
    )
    cpu, gpu = (
        train_dmsm(settings, pairs, pairs, device)[1]["val_loss"].tolist() for device in DEVICES
    )
    assert gpu == pytest.approx(cpu, abs=0.2)


def test_vgg_as_a_convolutional_network():
    backbone = load_backbone(BackboneSettings(source="torchvision", name="vgg16", weights="random"))
    pixels = torch.rand(1, 3, 256, 256)

    def dense(device):
        with torch.no_grad(), mixed_precision(device):
            return backbone.to(device).eval().dense(pixels.to(device)).float().cpu().flatten()

    assert torch.cosine_similarity(*map(dense, DEVICES), dim=0) > 0.99


@pytest.mark.parametrize("grid", [0, 2])
def test_extraction_and_the_fine_tuned_detector(tmp_path, grid):
    paths = [tmp_path / f"{colour}.png" for colour in ("red", "green", "blue")]
    for path in paths:
        Image.new("RGB", (64, 48), path.stem).save(path)
    settings, labels = (
        DetectorSettings(image_size=64, mirror=False, dropout=0, training=RECIPE),
        np.eye(3, dtype=bool),
    )
    untrained = tunable_detector(
        list("rgb"), BackboneSettings(source="builtin", name="small"), labels, settings
    )
    cpu, gpu = (
        extract(copy.deepcopy(untrained.backbone), paths, grid, device)[0] for device in DEVICES
    )
    np.testing.assert_allclose(gpu, cpu, atol=0.05, rtol=0.05)
    data = Labelled(ImageBags(paths, untrained.backbone, 64), labels)
    cpu, gpu = (
        fit(Detection(copy.deepcopy(untrained), data, data, settings), settings.training, 1, d)
        for d in DEVICES
    )
    assert gpu["train_loss"].tolist() == pytest.approx(cpu["train_loss"].tolist(), abs=0.1)


@pytest.mark.parametrize("k", [10, 2100])
def test_faiss(k):
    if not faiss.get_num_gpus():
        pytest.skip("needs faiss-gpu: make install-gpu")
    try_faiss_gpu()
    vectors = unit_vectors(np.random.default_rng(0).normal(size=(2500, 32)), [])
    cpu, gpu = (nearest(vectors[5:], vectors[:5], k, 1, gpu) for gpu in (False, True))
    np.testing.assert_allclose(gpu.cosines, cpu.cosines, atol=1e-5)
    assert np.array_equal(gpu.rows[:, :10], cpu.rows[:, :10])
