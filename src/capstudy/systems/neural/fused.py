"""Fused loops for the steps of a large search on a CPU. `layers.can_fuse` says when to call them.

Each reads its arrays once, where torch would write a new array for every operation. They agree
with torch to float32's rounding. Import this module only when it is needed, since it loads numba.
"""

import math

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from capstudy.metrics.compiled import compiled_inline, compiled_unordered

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]

# A plain number would make numba compute in float64.
_ONE, _TWO, _LN2, _LARGEST_EXPONENT = np.array([1, 2, math.log(2), 80], np.float32)
_TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in range(7))


def log_softmax_in_place(logits: Tensor) -> Tensor:
    """Over the last dimension, whose rows `layers.linear` may have padded."""
    # numba vectorises only over contiguous arrays, so it is given the padding too.
    rows = logits.view(-1, logits.shape[-1])
    _log_softmax(rows.as_strided((len(rows), rows.stride(0)), rows.stride()).numpy(), rows.shape[1])
    return logits


def lstm_cell(
    read: tuple[Tensor, Tensor], recurrent: tuple[Tensor, Tensor], cell: Tensor
) -> tuple[Tensor, Tensor]:
    """The next hidden state and cell, both (B, K, width).

    `read` and `recurrent` each hold gate products (M, 4 * width), and the index (B * K,) of each
    hypothesis's row among them.
    """
    following = cell.new_empty(2, *cell.shape)
    parts = *read, *recurrent, cell.flatten(0, 1), *following.flatten(1, 2)
    _lstm_cell(*(own.contiguous().numpy() for own in parts))
    return following[0], following[1]


def attention(queries: Tensor, rows: Tensor, places: Tensor, heads: int) -> Tensor:
    """Each query (N, width) attends to the keys and values in the `rows` at its `places` (N, T)."""
    mixed = queries.new_zeros(queries.shape)
    by_head = (own.unflatten(1, (heads, -1)).numpy() for own in (queries.contiguous(), mixed))
    _attend(rows.contiguous().unflatten(1, (2, heads, -1)).numpy(), places.numpy(), *by_head)
    return mixed


@compiled_inline
def _exp(x: np.float32) -> np.float32:
    """e^x = 2^n e^r, with Taylor's series for the small r, and with x kept within -80 and 80.

    A loop over the C library's function would not vectorise.
    """
    x = min(max(x, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)
    n = np.rint(x / _LN2)
    r, (c0, c1, c2, c3, c4, c5, c6) = x - n * _LN2, _TAYLOR
    series = c0 + r * (c1 + r * (c2 + r * (c3 + r * (c4 + r * (c5 + r * c6)))))
    # These are the bits of 2^n.
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@compiled_unordered
def _log_sum_exp(values: Floats, shift: np.float32) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += _exp(values[i] - shift)
    return shift + np.log(total)


@compiled_unordered
def _log_softmax(logits: Floats, width: int) -> None:
    # numba knows that a row is contiguous only if it is indexed, and not if it is iterated over.
    for n in range(len(logits)):
        row = logits[n][:width]
        normaliser = _log_sum_exp(row, np.float32(0))
        # Finding the maximum takes as long as the sum, and only extreme logits need it.
        if abs(normaliser) > _LARGEST_EXPONENT / 2:
            normaliser = _log_sum_exp(row, row.max())
        for i in range(len(row)):
            row[i] -= normaliser


@compiled_inline
def _sigmoid(x: np.float32) -> np.float32:
    return _ONE / (_ONE + _exp(-x))


@compiled_inline
def _tanh(x: np.float32) -> np.float32:
    return _TWO * _sigmoid(_TWO * x) - _ONE


@compiled_unordered
def _lstm_cell(
    read: Floats,
    read_rows: Rows,
    recurrent: Floats,
    recurrent_rows: Rows,
    cell: Floats,
    next_hidden: Floats,
    next_cell: Floats,
) -> None:
    width = cell.shape[1]
    gates = np.empty(4 * width, np.float32)
    input_gate, forget_gate, candidate, output_gate = (
        gates[:width],
        gates[width : 2 * width],
        gates[2 * width : 3 * width],
        gates[3 * width :],
    )
    for n in range(len(cell)):
        from_input, from_hidden = read[read_rows[n]], recurrent[recurrent_rows[n]]
        for i in range(4 * width):
            gates[i] = from_input[i] + from_hidden[i]
        for i in range(width):
            admitted = _sigmoid(input_gate[i]) * _tanh(candidate[i])
            next_cell[n, i] = _sigmoid(forget_gate[i]) * cell[n, i] + admitted
        for i in range(width):
            next_hidden[n, i] = _sigmoid(output_gate[i]) * _tanh(next_cell[n, i])


@compiled_unordered
def _attend(
    rows: Floats,
    places: Rows,
    queries: Floats,
    mixed: Floats,
) -> None:
    _, heads, size = queries.shape
    scale, weights = np.float32(size**-0.5), np.empty((heads, places.shape[1]), np.float32)
    for n in range(len(queries)):
        for t, place in enumerate(places[n]):
            for head in range(heads):
                product = np.float32(0)
                for i in range(size):
                    product += queries[n, head, i] * rows[place, 0, head, i]
                weights[head, t] = scale * product
        _log_softmax(weights, weights.shape[1])
        for t, place in enumerate(places[n]):
            for head in range(heads):
                weight = _exp(weights[head, t])
                for i in range(size):
                    mixed[n, head, i] += weight * rows[place, 1, head, i]
