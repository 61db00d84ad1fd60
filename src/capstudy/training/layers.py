"""Layers whose stock forms take most of a captioner's time on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

_LEVELS = 2**16
_FEWEST_ROWS = 64
_FLOATS_IN_A_LINE = 16


def _is_large_cpu_search(values: Tensor) -> bool:
    """Whether `values` has many float32 rows on a CPU in inference mode, as in a large search."""
    # Asking about gradients first keeps the other questions out of a compiled step of training.
    if torch.is_grad_enabled() or not values.is_cpu or values[..., 0].numel() < _FEWEST_ROWS:
        return False
    in_float32 = values.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return in_float32 and torch.is_inference_mode_enabled()


def linear(values: Tensor, weight: Tensor, bias: Tensor, keys: Tensor | None = None) -> Tensor:
    """Apply a linear layer. In a large search, rows with equal `keys` are computed only once.

    With keys (B, K), the values are hypotheses (B, K, width).
    """
    # Outside a large search on a CPU the keys are ignored, because a GPU would have to wait to
    # learn which keys are distinct.
    if not _is_large_cpu_search(values):
        return nn.functional.linear(values, weight, bias)
    if keys is not None:
        distinct, repeats = keys.flatten().unique(return_inverse=True)
        one_of_each = distinct.scatter_(0, repeats, torch.arange(len(repeats)))
        products = linear(values.flatten(0, 1).index_select(0, one_of_each), weight, bias)
        return products.index_select(0, repeats).unflatten(0, keys.shape)
    # The product is a third faster if each row of its output starts a cache line.
    rows, width = values.flatten(0, -2), len(weight)
    output = rows.new_empty(len(rows), width + -width % _FLOATS_IN_A_LINE)[:, :width]
    return torch.addmm(bias, rows, weight.T, out=output).unflatten(0, values.shape[:-1])


class Linear(nn.Linear):
    def forward(self, values: Tensor, keys: Tensor | None = None) -> Tensor:
        return linear(values, self.weight, self.bias, keys)


class Dropout(nn.Dropout):
    """Dropout that decides four elements with each 64-bit draw, as the CPU's generator is slow."""

    def forward(self, values: Tensor) -> Tensor:
        if not values.is_cpu or not self.training or not self.p:
            return super().forward(values)
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
        kept = levels >= int(self.p * _LEVELS) - _LEVELS // 2
        return values * kept.to(values.dtype) * (1 / (1 - self.p))


class _WholeOnGpu(nn.RNNBase):
    """A recurrent layer that stays in float32 on a GPU.

    Autocast gives cuDNN float16 even if asked for bfloat16, and small gradients would vanish.
    """

    def forward(self, values: Tensor, *state: Tensor) -> Any:
        if not values.is_cuda:
            return super().forward(values, *state)
        with torch.autocast("cuda", enabled=False):
            return super().forward(values.float(), *(part.float() for part in state))


class Lstm(_WholeOnGpu, nn.LSTM):  # type: ignore[misc]
    pass


class Gru(_WholeOnGpu, nn.GRU):  # type: ignore[misc]
    pass


def summed_cross_entropy(
    logits: Tensor, targets: Tensor, weights: Tensor, smoothing: float = 0.0
) -> Tensor:
    """The sum over rows of weight times cross-entropy: `logits` (N, V), the others (N,)."""
    return _CrossEntropy.apply(logits, targets[:, None], weights[:, None].float(), smoothing)


class _CrossEntropy(torch.autograd.Function):
    """Cross-entropy that keeps a single (N, V) array for the forward and the backward pass.

    One array is enough, because the gradient is the softmax less the target.
    """

    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, targets: Tensor, weights: Tensor, smoothing: float
    ) -> Tensor:
        with torch.autocast(logits.device.type, enabled=False):
            gradient = logits.softmax(1)
        chances = gradient.gather(1, targets).float()
        losses = -chances.clamp(min=1e-38).log()
        gradient.scatter_(1, targets, (chances - (1 - smoothing)).to(gradient.dtype))
        if smoothing:
            losses += smoothing * (logits.gather(1, targets).float() - logits.mean(1, keepdim=True))
            gradient -= smoothing / logits.shape[1]
        ctx.save_for_backward(gradient, weights)
        return (losses * weights).sum()

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None, None, None]:
        gradient, weights = ctx.saved_tensors
        return gradient.mul_((weights * outer[0]).to(gradient.dtype)), None, None, None
