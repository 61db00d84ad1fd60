"""Training the detector, on stored regions or from photographs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from capstudy.errors import InputError
from capstudy.features.backbones.base import Backbone
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.bags import Bags, detect
from capstudy.features.detector.model import ModelConfig, WordDetector, noisy_or
from capstudy.features.settings import BackboneSettings, DetectorSettings
from capstudy.training.device import send
from capstudy.training.loop import Rows, Task


@dataclass(frozen=True)
class Labelled:
    """Bags with `labels` (images, words), true where any of the image's captions uses the word."""

    bags: Bags
    labels: NDArray[np.bool_]


def frozen_detector(
    words: list[str], regions: NDArray[Any], labels: NDArray[np.bool_], settings: DetectorSettings
) -> WordDetector:
    """An untrained head for `regions` (images, regions, channels)."""
    torch.manual_seed(settings.seed)
    config = ModelConfig(words=words, channels=regions.shape[2], dropout=settings.dropout)
    detector = WordDetector(config)
    detector.standardise.measure(regions)
    detector.start_at(torch.from_numpy(labels.mean(0)), regions.shape[1])
    return detector


@torch.no_grad()
def dense_shape(backbone: Backbone, name: str, size: int) -> tuple[int, ...]:
    """Return the channels, rows and columns of the map for a square of `size` pixels.

    A network that cannot take this size is refused.
    """
    try:
        return tuple(backbone.dense(torch.zeros(1, 3, size, size)).shape[1:])
    except (AssertionError, RuntimeError, ValueError) as error:
        native_size = backbone.preprocess(Image.new("RGB", (size, size))).shape[-1]
        raise InputError(
            f"{name} cannot take {size} pixels ({error}). Set detector.image_size to its own "
            f"size, {native_size}, or choose a convolutional network as detector.backbone."
        ) from None


def tunable_detector(
    words: list[str],
    source: BackboneSettings,
    labels: NDArray[np.bool_],
    settings: DetectorSettings,
    revision: str | None = None,
) -> WordDetector:
    """An untrained head on the fully convolutional form of a backbone."""
    backbone, size = load_backbone(source, revision), settings.image_size
    channels, rows, columns = dense_shape(backbone, source.name, size)
    torch.manual_seed(settings.seed)
    config = ModelConfig(
        words=words, channels=channels, dropout=settings.dropout, backbone=source, image_size=size
    )
    detector = WordDetector(config, backbone)
    detector.start_at(torch.from_numpy(labels.mean(0)), rows * columns)
    return detector


class Detection(Task[tuple[Tensor, Tensor]]):
    """Binary cross-entropy of the noisy-OR, summed over the words."""

    model: WordDetector

    def __init__(
        self, model: WordDetector, train: Labelled, val: Labelled, settings: DetectorSettings
    ) -> None:
        self.model, self.train, self.val, self.settings = model, train, val, settings
        self.examples = len(train.bags)

    @property
    def device(self) -> torch.device:
        return self.model.head.weight.device

    def parameter_groups(self) -> list[dict[str, Any]]:
        groups: list[dict[str, Any]] = [{"params": list(self.model.head.parameters())}]
        if self.model.backbone is not None:
            tuned = list(self.model.backbone.parameters())
            groups.append({"params": tuned, "scale": self.settings.backbone_rate})
        return groups

    def load(self, batches: Sequence[Rows]) -> Iterable[tuple[Tensor, Tensor]]:
        source = self.model.config.backbone
        if source is not None and not source.is_random:
            # Batches of large photographs are too small to improve on the pretrained statistics.
            for module in self.model.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        for rows, inputs in zip(batches, self.train.bags.load(batches), strict=True):
            labels = torch.from_numpy(self.train.labels[rows])
            yield send(inputs, self.device), send(labels, self.device)

    def loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, labels = batch
        if self.model.backbone is not None and self.settings.mirror:
            mirrored = torch.rand(len(inputs), 1, 1, 1, device=inputs.device) < 0.5
            inputs = torch.where(mirrored, inputs.flip(3), inputs)
        return -torch.where(labels, *noisy_or(self.model(inputs))).sum(1).mean()

    def validation_loss(self) -> float:
        log_probs = detect(self.model, self.val.bags, self.device)
        return -torch.where(torch.from_numpy(self.val.labels), *log_probs).sum(1).mean().item()
