"""TF32, and the private functions of torch."""

import numpy as np
import pytest
import torch
from torch.backends import cuda, cudnn

from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.rescoring import caption_log_probs
from capstudy.systems.neural.settings import Network, Search
from capstudy.text.vocabulary import Vocabulary
from capstudy.training import device


def tf32_allowed():
    if hasattr(cudnn, "conv"):
        return {
            backend.fp32_precision == "tf32" for backend in (cuda.matmul, cudnn.conv, cudnn.rnn)
        }
    return {cuda.matmul.allow_tf32, cudnn.allow_tf32}


@pytest.fixture
def tf32():
    cuda.matmul.allow_tf32 = True
    yield
    cuda.matmul.allow_tf32 = False


@pytest.mark.parametrize(
    "run",
    [
        lambda *model: decode(*model, Search(max_length=3), "cpu"),
        lambda *model: caption_log_probs(*model, ["a b"], np.array([0]), "cpu"),
    ],
    ids=["search", "rescoring"],
)
def test_tf32_is_off_while_captions_are_ranked_and_then_restored(tf32, run):
    network = Network(embedding=4, hidden=4)
    config = ModelConfig(system="lstm", network=network, sizes={"image": 5}, words=list("abc"))
    model, seen = config.build(), set()
    step = model.step
    model.step = lambda *arguments: seen.update(tf32_allowed()) or step(*arguments)
    run(model, Vocabulary("abc"), {"image": np.ones((1, 5), np.float32)})
    assert seen == {False}
    assert tf32_allowed() == {True}
    assert cuda.matmul.allow_tf32
    assert cudnn.allow_tf32


@pytest.mark.parametrize(("override", "warnings"), [("0", 0), ("1", 1)])
def test_forced_tf32_is_reported_once(monkeypatch, caplog, override, warnings):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", override)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    device._warn_of_forced_tf32.cache_clear()
    with device.full_float32(), device.full_float32():
        assert caplog.text.count("NVIDIA_TF32_OVERRIDE") == warnings


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("kind", ["Linear", "Conv1d", "LSTM"])
@torch.no_grad()
def test_a_gpu_computes_to_float32s_precision(tf32, kind):
    torch.manual_seed(0)
    layer, values = getattr(torch.nn, kind)(256, 256, 1), torch.randn(8, 256, 256)
    exact = layer.double()(values.double())[0]
    with device.full_float32():
        found = layer.float().cuda()(values.cuda())[0]
    torch.testing.assert_close(found.cpu().double(), exact, atol=3e-5, rtol=0)
