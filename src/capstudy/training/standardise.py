"""Putting any backbone's features on one scale, so that one recipe suits them all."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_SAMPLE = 4096


class Standardise(nn.Module):
    """Subtract the training mean and divide by one overall spread: a fixed affine map."""

    mean: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(()))

    def measure(self, features: NDArray[Any]) -> None:
        """Estimate the mean and spread from `features` (images, ..., size).

        A sample of evenly spaced images stands for all the images.
        """
        sample = features[:: max(1, len(features) // _SAMPLE)]
        values = torch.from_numpy(sample.astype(np.float32)).flatten(0, -2)
        self.mean.copy_(values.mean(0))
        self.spread.copy_((values - self.mean).square().mean().sqrt().clamp(min=1e-12))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread
