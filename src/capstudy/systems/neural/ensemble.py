"""Several decoders as one."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from capstudy.systems.neural.decoder import Context, Decoder, Inputs, State


class Ensemble(Decoder):
    """The next word's probability is the mean of the members' probabilities."""

    def __init__(self, members: Sequence[Decoder]) -> None:
        super().__init__()
        self.members = list(members)
        self.modules_of_members = nn.ModuleList(members)

    def encode(self, inputs: Inputs) -> Context:
        return [member.encode(inputs) for member in self.members]

    def initial_state(self, context: Context) -> State:
        return tuple(
            member.initial_state(encoded)
            for member, encoded in zip(self.members, context, strict=True)
        )

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        members = zip(self.members, context, state, strict=True)
        log_probs, states = zip(*(m.step(c, s, words) for m, c, s in members), strict=True)
        return torch.stack(log_probs).logsumexp(0) - math.log(len(self.members)), states
