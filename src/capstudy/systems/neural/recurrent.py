"""One step of an LSTM, for search."""

from torch import Tensor, nn

from capstudy.systems.neural.decoder import State
from capstudy.training.layers import linear


def step_lstm(
    lstm: nn.LSTM,
    read: Tensor,
    state: State,
    words: Tensor | None = None,
    parents: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Take one step for every hypothesis. `read`, the hidden state and the cell are (B, K, width).

    Give `words` (B, K) if equal words mean equal rows of `read`, and `parents` if equal numbers
    mean equal hidden states. The products of equal rows can then be computed once.
    """
    # Calling the layer itself would repack its weights at every step.
    weight, recurrent_weight, bias, recurrent_bias = lstm.parameters()
    gates = linear(read, weight, bias, words)
    gates += linear(state[0], recurrent_weight, recurrent_bias, parents)
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=-1)
    cell = forget_gate.sigmoid() * state[1] + input_gate.sigmoid() * candidate.tanh()
    return output_gate.sigmoid() * cell.tanh(), cell
