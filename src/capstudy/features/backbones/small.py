"""A small network without pretrained weights, for the synthetic scenes."""

from itertools import pairwise

import numpy as np
from PIL.Image import Image
from torch import Tensor, from_numpy, nn

from capstudy.errors import InputError
from capstudy.features.backbones.base import Backbone
from capstudy.features.settings import BackboneSettings

_SIZE = 64


class SmallBackbone(Backbone):
    """A network of four strided convolutions.

    The vector is the map pooled to 2x2, so it keeps roughly where things are.
    """

    mean = std = (0.5, 0.5, 0.5)

    def __init__(self, settings: BackboneSettings, revision: str | None) -> None:
        super().__init__()
        if settings.name != "small":
            raise InputError(
                f"backbone: the one builtin network is 'small', not '{settings.name}'."
            )
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise((3, 16, 32, 64, 96)):
            convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False)
            nn.init.kaiming_normal_(convolution.weight)
            self.layers.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU()])

    def preprocess(self, image: Image) -> Tensor:
        pixels = np.array(image.resize((_SIZE, _SIZE)), np.float32)
        return from_numpy(pixels).permute(2, 0, 1) / 127.5 - 1

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        regions = self.layers(pixels)
        return nn.functional.adaptive_avg_pool2d(regions, 2).flatten(1), regions
