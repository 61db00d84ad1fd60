"""The probabilities that a model gives to the ten digits, at each step of its answers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessor

from capstudy.asking.answers import DigitToken


def digit_tokens(tokenizer: Any) -> dict[int, str]:
    """Map the id of each token that is a single digit, with or without a space, to its digit."""
    vocabulary = tokenizer.get_vocab().items()
    return {
        number: text[-1]
        for text, number in vocabulary
        if re.fullmatch("[\u0120\u2581 ]?[0-9]", text)
    }


class DigitRecorder(LogitsProcessor):  # type: ignore[misc]
    """Watches one call of `generate`. With no `tokens`, it records nothing."""

    def __init__(self, tokens: Mapping[int, str]) -> None:
        self._tokens, self._steps = tokens, list[Tensor]()

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        if self._tokens:
            self._steps.append(scores.float().softmax(-1)[:, list(self._tokens)])
        return scores

    def of(self, written: Tensor, tokenizer: Any) -> Iterator[tuple[DigitToken, ...]]:
        """Yield the tokens with digits of each answer in `written`, which is (answers, steps)."""
        # In a beam search, a step's rows are hypotheses and not answers.
        if not self._steps or len(self._steps[0]) != len(written):
            yield from [()] * len(written)
            return
        for row, steps in zip(written.tolist(), torch.stack(self._steps, 1).tolist(), strict=True):
            texts = (tokenizer.decode([token], skip_special_tokens=True).strip() for token in row)
            yield tuple(
                (text, self._by_digit(chances))
                for text, chances in zip(texts, steps, strict=False)
                if any(map(str.isdigit, text))
            )

    def _by_digit(self, chances: list[float]) -> dict[str, float]:
        summed = dict.fromkeys(self._tokens.values(), 0.0)
        for digit, chance in zip(self._tokens.values(), chances, strict=True):
            summed[digit] += chance
        return summed
