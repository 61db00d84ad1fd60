"""What every backbone gives: an image vector and a map of regions."""

import io
import math
from collections.abc import Sequence

import numpy as np
from PIL.Image import Image, fromarray
from torch import Tensor, nn


class Backbone(nn.Module):
    # The normalisation that the weights were trained with, for pixels in [0, 1].
    mean: Sequence[float]
    std: Sequence[float]
    # The hub's commit, or torchvision's name for the weights. A local folder has none.
    revision: str | None = None

    def preprocess(self, image: Image) -> Tensor:
        """The model's own resizing, cropping and normalisation: (3, height, width)."""
        raise NotImplementedError

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors (batch, features) and regions (batch, channels, rows, columns)."""
        raise NotImplementedError

    def dense(self, pixels: Tensor) -> Tensor:
        """Return the fully convolutional map that the word detector reads.

        Some networks take only one size of input.
        """
        return self(pixels)[1]

    def as_picture(self, pixels: Tensor) -> bytes:
        """Undo the normalisation of an input (3, height, width), and make a small PNG."""
        values = pixels.permute(1, 2, 0).numpy() * np.array(self.std) + np.array(self.mean)
        picture = fromarray((255 * values).round().clip(0, 255).astype(np.uint8))
        picture.thumbnail((256, 256))
        buffer = io.BytesIO()
        picture.save(buffer, "PNG")
        return buffer.getvalue()


def patches_as_map(tokens: Tensor) -> Tensor:
    """Reshape (batch, tokens, channels) to (batch, channels, side, side), dropping class tokens."""
    side = math.isqrt(tokens.shape[1])
    return tokens[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))


def round_pooling_up(network: nn.Module) -> None:
    """Make max pooling round up as in Caffe, so that VGG turns 565 pixels into 12x12 cells.

    Nothing changes at 224 pixels.
    """
    for module in network.modules():
        if isinstance(module, nn.MaxPool2d):
            module.ceil_mode = True
