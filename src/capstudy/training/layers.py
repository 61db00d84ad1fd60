"""Layers whose stock forms take most of a captioner's time on a CPU."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

_LEVELS = 2**16
_FEWEST_ROWS = 64


def linear(values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """In search, by oneDNN. On AMD processors, the default has half its speed in float32."""
    worthwhile = values.is_cpu and values[..., 0].numel() >= _FEWEST_ROWS
    if worthwhile and torch.is_inference_mode_enabled() and _has_onednn_linear():
        return _onednn_linear(values, weight, bias)
    return nn.functional.linear(values, weight, bias)


def _onednn_linear(values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """The public way, `to_mkldnn`, copies both the input and the output."""
    return torch.ops.mkldnn._linear_pointwise(values, weight, bias, "none", [], "")


@cache
def _has_onednn_linear() -> bool:
    """The operator is private, so any release of torch may drop it or change its arguments."""
    ones = torch.ones(2, 2, device="cpu")
    try:
        return bool((_onednn_linear(ones, ones, ones[0]) == 3).all())
    except (AttributeError, RuntimeError, TypeError):
        return False


class Dropout(nn.Dropout):
    """The CPU's generator is slow, so each of its 64-bit draws decides four elements."""

    def forward(self, values: Tensor) -> Tensor:
        if not values.is_cpu or not self.training or not self.p:
            return super().forward(values)
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
        kept = levels >= int(self.p * _LEVELS) - _LEVELS // 2
        return values * kept.to(values.dtype) * (1 / (1 - self.p))


class _WholeOnGpu(nn.RNNBase):
    """Autocast gives cuDNN float16 even if asked for bfloat16, and small gradients would vanish."""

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
    """The gradient is the softmax less the target, so one (N, V) array serves both passes."""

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
