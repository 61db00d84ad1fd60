"""LSTM, LRCN and LSTM-A1 to A5 (Yao et al., section 3.2): one network, wired by a table."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from capstudy.systems.neural.architectures import Wiring
from capstudy.systems.neural.built_in import BuiltInDecoder
from capstudy.systems.neural.decoder import Context, Inputs, State, previous_words
from capstudy.systems.neural.recurrent import step_lstm
from capstudy.systems.neural.settings import Network
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.layers import Linear, Lstm


class LstmA(BuiltInDecoder):
    """From a zero state the LSTM reads the `first` inputs, then the words.

    x^-2, x^-1 = T input        for each of `wiring.first`
    x^t = T_s w_t + T input     summed over `wiring.every_word`
    """

    def __init__(
        self, network: Network, vocabulary: Vocabulary, sizes: Mapping[str, int], wiring: Wiring
    ) -> None:
        super().__init__(network, vocabulary, sizes)
        self.wiring = wiring
        self.project = nn.ModuleDict(
            {kind: Linear(sizes[kind], network.embedding) for kind in wiring.inputs}
        )
        self.lstm = Lstm(network.embedding, network.hidden, batch_first=True)

    def encode(self, inputs: Inputs) -> Context:
        """Each input's projection, (B, 1, embedding)."""
        return {
            kind: project(self.input_dropout(self.standardise[kind](inputs[kind])))[:, None]
            for kind, project in self.project.items()
        }

    def initial_state(self, context: Context) -> State:
        """Return the LSTM's hidden state and cell, and a number that labels each hypothesis.

        Search copies a hypothesis's number to its continuations. The numbers thus tell `step` which
        hypotheses share a hidden state, whose product with the weights is computed only once.
        """
        some = context[self.wiring.inputs[0]]
        zero = some.new_zeros(len(some), 1, self.lstm.hidden_size)
        state, one_parent = (zero, zero), zero[..., 0].long()
        for position, kind in enumerate(self.wiring.first):
            parents = None if position else one_parent
            state = step_lstm(self.lstm, context[kind], state, parents=parents)
        return *state, _numbered(one_parent)

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        alike = None if self.wiring.every_word or self.training else words
        hidden, cell = step_lstm(self.lstm, self._read(context, words), state, alike, state[2])
        return self.log_probs(hidden), (hidden, cell, _numbered(words))

    def teacher_forcing(self, context: Context, captions: Tensor) -> Tensor:
        first = [context[kind] for kind in self.wiring.first]
        sequence = torch.cat([*first, self._read(context, previous_words(captions))], dim=1)
        return self.logits(self.lstm(sequence)[0][:, len(first) :])

    def _read(self, context: Context, words: Tensor) -> Tensor:
        embedded = self.input_dropout(self.embed(words))
        return sum((context[kind] for kind in self.wiring.every_word), start=embedded)


def _numbered(hypotheses: Tensor) -> Tensor:
    return torch.arange(hypotheses.numel(), device=hypotheses.device).view(hypotheses.shape)
