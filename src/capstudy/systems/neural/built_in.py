"""What the built-in captioners share: word embeddings, input projections and the softmax layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from capstudy.systems.neural.decoder import Decoder
from capstudy.systems.neural.settings import Network
from capstudy.text.vocabulary import PAD, Vocabulary
from capstudy.training.layers import Dropout, linear
from capstudy.training.standardise import Standardise

# The standard deviation of the initial embeddings, and of the standardised inputs. At 1, the gates
# saturate and words learn slowly.
_SCALE = 0.25


class BuiltInDecoder(Decoder):
    """The base class of the built-in captioners.

    `sizes` gives the width of each input. `width` is that of the top layer, by default
    `network.hidden`.
    """

    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        sizes: Mapping[str, int],
        width: int | None = None,
    ) -> None:
        super().__init__()
        self.standardise = nn.ModuleDict({kind: Standardise(size) for kind, size in sizes.items()})
        self.embed = nn.Embedding(len(vocabulary), network.embedding)
        nn.init.normal_(self.embed.weight, std=_SCALE)
        self.input_dropout = Dropout(network.input_dropout)
        self.output_dropout = Dropout(network.output_dropout)
        self.output = nn.Linear(width or network.hidden, len(vocabulary))

    def logits(self, hidden: Tensor) -> Tensor:
        return linear(self.output_dropout(hidden), self.output.weight, self.output.bias)

    def log_probs(self, hidden: Tensor) -> Tensor:
        return self.logits(hidden).float().log_softmax(-1)

    @torch.no_grad()
    def adapt(self, features: Mapping[str, NDArray[Any]], captions: NDArray[np.int32]) -> None:
        """Before training, measure the inputs' scale and set the output's bias to the unigrams."""
        for kind, standardise in self.standardise.items():
            assert isinstance(standardise, Standardise)
            standardise.measure(features[kind])
            standardise.spread /= _SCALE
        counts = np.bincount(captions[captions != PAD], minlength=self.output.out_features) + 1
        self.output.bias.copy_(torch.from_numpy(np.log(counts / counts.sum())))
