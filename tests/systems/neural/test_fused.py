"""The fused loops against torch in float64."""

import pytest
import torch
from torch import nn

from capstudy.systems.neural import fused


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("size", [1, 7, 2379])
@pytest.mark.parametrize(("spread", "shift"), [(3, 0), (3, 38), (3, -75), (3, 500), (200, 0)])
def test_log_softmax(size, spread, shift):
    logits = (spread * torch.randn(4, 5, size + size % 7) + shift)[..., :size]
    logits[0, 0, 1:3] = -torch.inf
    expected = logits.double().log_softmax(-1)
    rounding = 2e-7 * (10 + logits[1:].abs().max().item())
    found = fused.log_softmax_in_place(logits)
    torch.testing.assert_close(found.double(), expected, rtol=2e-7, atol=rounding)


@pytest.mark.parametrize("spread", [0.01, 1, 100])
def test_an_lstm_cell(spread):
    layer = nn.LSTMCell(4, 19).double().requires_grad_(False)
    words, parents = torch.randint(5, (6,)), torch.randint(3, (6,))
    read, hidden, cell = (
        spread * torch.randn(shape).double() for shape in [(5, 4), (3, 19), (6, 19)]
    )
    found = fused.lstm_cell(
        (nn.functional.linear(read, layer.weight_ih, layer.bias_ih).float(), words),
        (nn.functional.linear(hidden, layer.weight_hh, layer.bias_hh).float(), parents),
        cell.float().view(2, 3, 19),
    )
    expected = layer(read[words], (hidden[parents], cell))
    for own, theirs in zip(found, expected, strict=True):
        torch.testing.assert_close(
            own.flatten(0, 1).double(), theirs, rtol=0, atol=1e-6 * max(1, spread)
        )


@pytest.mark.parametrize("spread", [1, 30])
def test_attention(spread):
    queries, rows = spread * torch.randn(5, 3 * 11), torch.randn(9, 2 * 3 * 11)
    places = torch.randint(9, (5, 4))
    keys, values = rows[places].double().view(5, 4, 2, 3, 11).unbind(2)
    scores = torch.einsum("nhd,nthd->nht", queries.double().view(5, 3, 11), keys) / 11**0.5
    expected = torch.einsum("nht,nthd->nhd", scores.softmax(-1), values).flatten(1)
    found = fused.attention(queries, rows, places, heads=3)
    torch.testing.assert_close(found.double(), expected, rtol=0, atol=2e-6 * spread)
