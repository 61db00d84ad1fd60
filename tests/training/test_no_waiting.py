"""Steps on torch's `meta` device, whose tensors have no values.

It stands in for a GPU in two ways. Whatever would make the host wait for a value fails there, and
so do most operations with a tensor that was left on the CPU.
"""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from samples import small_inputs, small_model, split_of

from capstudy.features.detector.bags import StoredBags
from capstudy.features.detector.train import Detection, Labelled, frozen_detector
from capstudy.features.settings import DetectorSettings
from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.decoder import reorder
from capstudy.systems.neural.ensemble import Ensemble
from capstudy.systems.neural.search import _likeliest
from capstudy.systems.neural.train import Likelihood
from capstudy.systems.reranked.dmsm.model import Dmsm, ModelConfig
from capstudy.systems.reranked.dmsm.train import Matching, Pairs
from capstudy.systems.reranked.dmsm.trigrams import all_trigrams
from capstudy.systems.reranked.settings import DmsmSettings
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.loop import _update

META = torch.device("meta")
CAPTIONS = split_of({"1": ["a b", "a b c"], "2": ["c c a"], "3": ["b", "b a"]})


@pytest.fixture(autouse=True)
def without_autocast(monkeypatch):
    """It does not know this device."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())


def stepped(task):
    """The names of the parameters that one step of training gives a gradient."""
    model = task.model.to(META).train().requires_grad_()
    (batch,) = task.load([np.arange(3)])
    _update(torch.optim.SGD(model.parameters()), model, task.loss(batch), 0.1, 5.0)
    return {name for name, parameter in model.named_parameters() if parameter.grad is not None}


@pytest.mark.parametrize("system", ARCHITECTURES)
def test_training_a_captioner(system):
    arrays = {kind: values.numpy() for kind, values in small_inputs(system).items()}
    corpus = Corpus(CAPTIONS, arrays, Vocabulary("abc"), META)
    assert "embed.weight" in stepped(Likelihood(small_model(system), corpus, corpus, 0.1))


def test_training_the_dmsm():
    pairs, trigrams = Pairs(CAPTIONS, np.eye(3, dtype=np.float32)), all_trigrams(CAPTIONS.tokens)
    model = Dmsm(ModelConfig(settings=DmsmSettings(width=8), image_size=3, trigrams=trigrams))
    assert "convolution.weight" in stepped(Matching(model, pairs, pairs, META))


def test_training_the_detector():
    regions, labels = np.random.default_rng(0).random((3, 4, 5), np.float32), np.eye(3, dtype=bool)
    data, settings = Labelled(StoredBags(regions), labels), DetectorSettings()
    detector = frozen_detector(list("abc"), regions, labels, settings)
    assert "head.weight" in stepped(Detection(detector, data, data, settings))


@pytest.mark.parametrize("system", ARCHITECTURES)
def test_a_step_of_search(system):
    decoder = Ensemble([small_model(system), small_model(system)]).to(META)
    context = decoder.encode(
        {kind: tensor.to(META) for kind, tensor in small_inputs(system).items()}
    )
    log_probs, state = decoder.start(context)
    _, parents, words = _likeliest(log_probs.new_zeros(3, 1), log_probs, 2)
    log_probs, _ = decoder.step(context, reorder(state, parents), words)
    assert log_probs.shape == (3, 2, len(Vocabulary("abc")))
