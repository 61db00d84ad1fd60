import numpy as np
import pytest
import torch
from samples import split_of

from capstudy.errors import InputError
from capstudy.systems.neural.corpus import Corpus, cross_entropy
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.settings import Network
from capstudy.systems.neural.train import Likelihood, train_captioner
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.checkpoint import Checkpoint
from capstudy.training.device import choose_device
from capstudy.training.layers import Dropout, summed_cross_entropy

WORDS = list("abcdef")


def corpus(seed):
    """Random captions: there is nothing to learn, so training overfits."""
    random = np.random.default_rng(seed)
    captions = {str(n): [" ".join(random.choice(WORDS, random.integers(1, 7)))] for n in range(24)}
    features = {"image": random.random((24, 8), np.float32)}
    return Corpus(split_of(captions), features, Vocabulary(WORDS), torch.device("cpu"))


def train(checkpoint=None, epochs=3):
    recipe = {"epochs": epochs, "batch_size": 5, "learning_rate": 0.05}
    network = Network(embedding=16, hidden=32, training=recipe)
    config = ModelConfig(system="lstm", network=network, sizes={"image": 8}, words=WORDS)
    return train_captioner(config, corpus(0), corpus(1), 1, checkpoint)


def at_step(monkeypatch, step, replacement):
    real, calls = Likelihood.loss, []

    def loss(task, batch):
        calls.append(None)
        return replacement(real(task, batch)) if len(calls) == step else real(task, batch)

    monkeypatch.setattr(Likelihood, "loss", loss)
    return calls


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("stop", "identity", "steps"),
    [(3, "same", 13), (6, "same", 10), (14, "same", 2), (6, "other", 15)],
)
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, stop, identity, steps):
    unbroken, history = train()
    calls = at_step(monkeypatch, stop, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(Checkpoint(tmp_path / "checkpoint", "same", seconds=0))
    resumed, resumed_history = train(Checkpoint(tmp_path / "checkpoint", identity, seconds=0))
    assert len(calls) - stop == steps
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert resumed_history.equals(history)


def test_the_best_epoch_is_kept_and_not_the_last():
    model, history = train(epochs=25)
    assert not history["chosen"].iloc[-1]
    assert cross_entropy(model, corpus(1)) == pytest.approx(history["val_loss"].min())


def test_a_loss_that_is_not_a_number_names_its_step(monkeypatch):
    at_step(monkeypatch, 7, lambda loss: loss * torch.nan)
    with pytest.raises(InputError, match="The loss is nan at step 7"):
        train()


def test_a_study_that_needs_a_gpu_fails_without_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto", 1).type == "cpu"
    with pytest.raises(InputError, match="asks for a GPU"):
        choose_device("gpu", 1)


@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_cross_entropy_and_its_gradient_are_torchs(smoothing):
    torch.manual_seed(0)
    logits, targets = (3 * torch.randn(9, 6)).requires_grad_(), torch.arange(9) % 6
    ours = summed_cross_entropy(logits, targets, targets != 0, smoothing) / 7
    stock = (
        torch.nn.CrossEntropyLoss(ignore_index=0, reduction="sum", label_smoothing=smoothing)(
            logits, targets
        )
        / 7
    )
    torch.testing.assert_close(ours, stock)
    torch.testing.assert_close(
        torch.autograd.grad(ours, logits), torch.autograd.grad(stock, logits)
    )


def test_dropout_drops_its_share_at_every_place_of_a_draw():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(50_000, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
