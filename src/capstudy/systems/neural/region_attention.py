"""Soft and hard attention over an image's regions (Xu et al. 2015)."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from capstudy.systems.neural.built_in import BuiltInDecoder
from capstudy.systems.neural.decoder import (
    Context,
    Inputs,
    State,
    log_likelihoods,
    previous_words,
    word_loss,
)
from capstudy.systems.neural.recurrent import step_lstm
from capstudy.systems.neural.settings import Network
from capstudy.text.vocabulary import PAD, Vocabulary
from capstudy.training.layers import linear

_BASELINE_DECAY = 0.9


class Unrolled(NamedTuple):
    """For each word: the output layer's input, log alpha, and the weights that were used."""

    outputs: Tensor
    log_alpha: Tensor
    weights: Tensor


class RegionAttention(BuiltInDecoder):
    """Before each word, the last hidden state h chooses among the projected regions a_i.

    alpha = softmax over i of v . tanh(K a_i + Q h)
    z = sum_i weights_i a_i                 the subclasses make `weights` of alpha
    h' = LSTM([word, z], h)
    p = softmax(O tanh(D [h', word, z]))
    """

    def __init__(self, network: Network, vocabulary: Vocabulary, sizes: Mapping[str, int]) -> None:
        super().__init__(network, vocabulary, sizes)
        width, hidden, self.settings = network.embedding, network.hidden, network.attention
        self.project = nn.Linear(sizes["regions"], width)
        self.begin = nn.Linear(width, 2 * hidden)
        self.key, self.query = nn.Linear(width, width // 2 + 1), nn.Linear(hidden, width // 2 + 1)
        self.energy = nn.Linear(width // 2 + 1, 1, bias=False)
        self.lstm = nn.LSTM(2 * width, hidden)
        self.deep = nn.Linear(hidden + 2 * width, hidden)

    def weigh(self, log_alpha: Tensor, hidden: Tensor, sampled: Tensor | None) -> Tensor:
        """Turn log alpha into the regions' weights (B, K, R)."""
        raise NotImplementedError

    def encode(self, inputs: Inputs) -> Context:
        """The regions and their keys, both (B, R, ...)."""
        regions = self.project(self.input_dropout(self.standardise["regions"](inputs["regions"])))
        return regions, self.key(regions)

    def initial_state(self, context: Context) -> State:
        return tuple(self.begin(context[0].mean(1, keepdim=True)).tanh().chunk(2, dim=-1))

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        read, state = self._advance(context, state, self.input_dropout(self.embed(words)))
        return self.log_probs(self._deepen(read.outputs)), state

    def teacher_forcing(self, context: Context, captions: Tensor) -> Tensor:
        return self.logits(self.unroll(context, captions).outputs)

    def unroll(self, context: Context, captions: Tensor, sampled: Tensor | None = None) -> Unrolled:
        state, steps = self.initial_state(context), []
        for word in self.input_dropout(self.embed(previous_words(captions))).split(1, dim=1):
            read, state = self._advance(context, state, word, sampled)
            steps.append(read)
        outputs, log_alpha, weights = (torch.cat(part, dim=1) for part in zip(*steps, strict=True))
        return Unrolled(self._deepen(outputs), log_alpha, weights)

    def _advance(
        self, context: Context, state: State, word: Tensor, sampled: Tensor | None = None
    ) -> tuple[Unrolled, State]:
        (regions, keys), hidden = context, state[0]
        energies = self.energy((keys[:, None] + self.query(hidden)[:, :, None]).tanh())
        log_alpha = energies[..., 0].float().log_softmax(-1)
        weights = self.weigh(log_alpha, hidden, sampled)
        read = torch.cat([word, weights @ regions], dim=-1)
        state = step_lstm(self.lstm, read, state)
        return Unrolled(torch.cat([state[0], read], dim=-1), log_alpha, weights), state

    def _deepen(self, outputs: Tensor) -> Tensor:
        return linear(outputs, self.deep.weight, self.deep.bias).tanh()


class SoftAttention(RegionAttention):
    """The weights are alpha, times a gate. A penalty asks that each region's alpha sum to 1."""

    def __init__(self, network: Network, vocabulary: Vocabulary, sizes: Mapping[str, int]) -> None:
        super().__init__(network, vocabulary, sizes)
        self.gate = nn.Linear(network.hidden, 1)

    def weigh(self, log_alpha: Tensor, hidden: Tensor, sampled: Tensor | None) -> Tensor:
        return self.gate(hidden).sigmoid() * log_alpha.exp()

    def loss(self, inputs: Inputs, captions: Tensor, label_smoothing: float = 0.0) -> Tensor:
        read = self.unroll(self.encode(inputs), captions)
        received = (read.log_alpha.exp() * (captions != PAD)[..., None]).sum(1)
        penalty = self.settings.coverage * (1 - received).square().sum()
        return word_loss(self.logits(read.outputs), captions, label_smoothing) + penalty


class HardAttention(RegionAttention):
    """One region a word: in training a draw from alpha, and otherwise the likeliest.

    Half of the training captions take alpha itself, which lowers the variance.
    """

    # The moving mean of a caption's log-probability per word. It is 0 until the first step.
    baseline: Tensor

    def __init__(self, network: Network, vocabulary: Vocabulary, sizes: Mapping[str, int]) -> None:
        super().__init__(network, vocabulary, sizes)
        self.register_buffer("baseline", torch.zeros(()))

    def weigh(self, log_alpha: Tensor, hidden: Tensor, sampled: Tensor | None) -> Tensor:
        """Put all the weight on one region: the likeliest, or in training a draw from alpha.

        In training, `sampled` (B,) marks the captions that draw. The others take alpha itself.
        """
        scores = log_alpha.detach()
        if sampled is not None:
            scores = scores - torch.empty_like(scores).exponential_().log()
        one = torch.zeros_like(scores).scatter(-1, scores.argmax(-1, keepdim=True), 1.0)
        return one if sampled is None else torch.where(sampled[:, None, None], one, log_alpha.exp())

    def loss(self, inputs: Inputs, captions: Tensor, label_smoothing: float = 0.0) -> Tensor:
        sampled = torch.rand(len(captions), device=captions.device) < 0.5
        read, real = self.unroll(self.encode(inputs), captions, sampled), captions != PAD
        logits = self.logits(read.outputs)
        with torch.no_grad():
            # The reward is per word. A batch's captions share one length, which varies between
            # batches, so a baseline for whole captions would lag.
            reward = log_likelihoods(logits, captions) / real.sum(1)
            before = torch.where(self.baseline == 0, reward.mean(), self.baseline)
            self.baseline.copy_(before.lerp(reward.mean(), 1 - _BASELINE_DECAY))
        drawn = ((read.weights * read.log_alpha).sum(2) * real).sum(1)
        entropy = -((read.log_alpha.exp() * read.log_alpha).sum(2) * real).sum()
        return (
            word_loss(logits, captions, label_smoothing)
            - self.settings.reinforce * (sampled * (reward - before) * drawn).sum()
            - self.settings.entropy * entropy
        )
