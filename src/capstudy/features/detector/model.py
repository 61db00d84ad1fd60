"""Noisy-OR multiple-instance learning: a word is in an image if any region shows it."""

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from capstudy.features.backbones.base import Backbone
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.settings import BackboneSettings
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.training.layers import Dropout
from capstudy.training.standardise import Standardise
from capstudy.training.weights import load_weights, read_description, save_model

DETECTOR = Format("detector", 1)
_TINY = 1e-6


def noisy_or(logits: Tensor) -> tuple[Tensor, Tensor]:
    """log P and log(1 - P), each (B, words), from logits (B, regions, words).

    P = 1 - prod_i (1 - sigmoid(z_i)), equation 1 of Yao et al.
    """
    logits = logits.float()
    absent = -nn.functional.softplus(logits).sum(1)
    # When every region is all but sure of absence, 1 - P rounds to 1; there P = sum_i exp(z_i).
    # The clamp keeps the gradient of the branch that is not taken finite.
    present = torch.log(-torch.expm1(absent.clamp(max=-_TINY)))
    return torch.where(absent < -_TINY, present, logits.logsumexp(1)), absent


class ModelConfig(BaseModel, frozen=True):
    """All that it takes to rebuild a detector around its weights."""

    words: list[str]
    channels: int
    dropout: float
    # Fine-tuned mode only: the network, and the side of the square that it is given.
    backbone: BackboneSettings | None = None
    image_size: int | None = None


class WordDetector(nn.Module):
    """One linear layer over regions: stored ones, or those of a backbone that trains with it."""

    def __init__(self, config: ModelConfig, backbone: Backbone | None = None) -> None:
        super().__init__()
        self.config = config
        self.backbone = backbone
        self.standardise = Standardise(config.channels)
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(config.channels, len(config.words))

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits (B, regions, words), from pixels or from regions (B, regions, channels)."""
        if self.backbone is not None:
            inputs = self.backbone.dense(inputs).flatten(2).transpose(1, 2)
        return self.head(self.dropout(self.standardise(inputs.float())))

    @torch.no_grad()
    def start_at(self, priors: Tensor, regions: int) -> None:
        """Initialise the head so that P starts at each word's share of the images.

        A zero bias would saturate P at 1.
        """
        nn.init.normal_(self.head.weight, std=1e-3)
        self.head.bias.copy_(torch.logit(1 - (1 - priors.clamp(1e-4, 0.99)) ** (1 / regions)))

    def save(self, path: StrPath) -> None:
        save_model(path, self, self.config.model_dump(mode="json"), DETECTOR)


def load_detector(path: StrPath, settings: BackboneSettings | None = None) -> WordDetector:
    """Load a trained detector.

    `settings` replaces the recorded backbone, whose folder may have moved.
    """
    config = ModelConfig(**read_description(path, DETECTOR))
    backbone = None
    if config.backbone is not None:
        backbone = load_backbone((settings or config.backbone).without_weights())
    detector = WordDetector(config, backbone)
    load_weights(path, detector)
    return detector
