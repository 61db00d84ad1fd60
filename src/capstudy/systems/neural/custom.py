"""A user's `capstudy.Decoder`, wrapped so that its faults are found early and name its class."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from capstudy.registry import PluginError, plugin_errors
from capstudy.systems.neural.corpus import Features, as_inputs
from capstudy.systems.neural.decoder import Context, Decoder, Inputs, State, reorder
from capstudy.systems.plugins import Plugin
from capstudy.text.vocabulary import FIRST_WORD, Vocabulary


class CustomDecoder(Decoder):
    def __init__(self, plugin: Plugin, vocabulary: Vocabulary, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self.target, self.size = plugin.target, len(vocabulary)
        self.decoder: Decoder = plugin.build(vocabulary, sizes)

    def _call(self, method: str, *arguments: object) -> Any:
        with plugin_errors(self.target, f"failed in {method}"):
            return getattr(self.decoder, method)(*arguments)

    def encode(self, inputs: Inputs) -> Context:
        return self._call("encode", inputs)

    def initial_state(self, context: Context) -> State:
        return self._call("initial_state", context)

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        return self._call("step", context, state, words)

    def teacher_forcing(self, context: Context, captions: Tensor) -> Tensor:
        return self._call("teacher_forcing", context, captions)

    def loss(self, inputs: Inputs, captions: Tensor, label_smoothing: float = 0.0) -> Tensor:
        return self._call("loss", inputs, captions, label_smoothing)

    @torch.no_grad()
    def adapt(self, features: Features, captions: NDArray[np.int32]) -> None:
        """Call the class's `adapt`, then take one search step to find faults before training."""
        self._call("adapt", features, captions)
        context = self.encode(as_inputs(features, np.zeros(2, np.intp), "cpu"))
        words = torch.full((2, 3), FIRST_WORD)
        first = self._checked(self.initial_state(context), 1, "initial_state")
        stepped = self.step(context, reorder(first, torch.zeros_like(words)), words)
        log_probs, state = stepped if isinstance(stepped, tuple) else (None, ())
        if not isinstance(log_probs, Tensor) or log_probs.shape != (2, 3, self.size):
            raise PluginError(
                f"{self.target}: step must give log-probabilities (B, K, V), and a state."
            )
        self._checked(state, 3, "step")
        # Training would accept logits, but search would rank captions wrongly with them.
        if not log_probs.logsumexp(-1).abs().max() < 1e-2:
            raise PluginError(f"{self.target}: step must give log-probabilities; use log_softmax.")

    def _checked(self, state: State, hypotheses: int, method: str) -> State:
        def fits(part: object) -> bool:
            if isinstance(part, tuple):
                return bool(part) and all(map(fits, part))
            return isinstance(part, Tensor) and part.shape[:2] == (2, hypotheses)

        if not isinstance(state, tuple) or not fits(state):
            raise PluginError(
                f"{self.target}: the state from {method} must be a tuple of tensors (B, K, ...)."
            )
        return state
