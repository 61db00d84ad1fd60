"""An LSTM guided by the image vector, as the text so far weighs it (Zhou et al. 2016, "SC")."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from capstudy.systems.neural.built_in import BuiltInDecoder
from capstudy.systems.neural.decoder import Context, Inputs, State, previous_words
from capstudy.systems.neural.recurrent import step_lstm
from capstudy.systems.neural.settings import Network
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.layers import Lstm


class SentenceCondition(BuiltInDecoder):
    """The LSTM reads [I, I], then [word, g], where I is the projected image.

    g = tanh(I * the mean of c_w over the words w so far)

    c is stored less 1, so that it starts as no mask, and weight decay draws it back to that.
    """

    def __init__(self, network: Network, vocabulary: Vocabulary, sizes: Mapping[str, int]) -> None:
        super().__init__(network, vocabulary, sizes)
        self.project = nn.Linear(sizes["image"], network.embedding)
        self.condition = nn.Embedding(len(vocabulary), network.embedding)
        nn.init.zeros_(self.condition.weight)
        self.lstm = Lstm(2 * network.embedding, network.hidden, batch_first=True)

    def encode(self, inputs: Inputs) -> Context:
        return self.project(self.input_dropout(self.standardise["image"](inputs["image"])))[:, None]

    def initial_state(self, context: Context) -> State:
        """Return the LSTM's hidden state and cell, the sum of c - 1, and the number of words."""
        hidden, cell = (part.transpose(0, 1) for part in self.lstm(context.repeat(1, 1, 2))[1])
        return hidden, cell, torch.zeros_like(context), torch.zeros_like(context[..., :1])

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        total, count = state[2] + self.condition(words), state[3] + 1
        hidden, cell = step_lstm(self.lstm, self._read(context, words, total / count), state)
        return self.log_probs(hidden), (hidden, cell, total, count)

    def teacher_forcing(self, context: Context, captions: Tensor) -> Tensor:
        words = previous_words(captions)
        counts = torch.arange(1, words.shape[1] + 1, device=words.device)[:, None]
        read = self._read(context, words, self.condition(words).cumsum(1) / counts)
        return self.logits(self.lstm(torch.cat([context.repeat(1, 1, 2), read], dim=1))[0][:, 1:])

    def _read(self, image: Tensor, words: Tensor, mean: Tensor) -> Tensor:
        guidance = (image * (1 + mean)).tanh()
        return torch.cat([self.input_dropout(self.embed(words)), guidance], dim=-1)
