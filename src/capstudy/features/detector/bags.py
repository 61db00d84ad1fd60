"""The two things that a detector can read: stored regions, or photographs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from capstudy.features.backbones.base import Backbone
from capstudy.features.batches import pixel_batches
from capstudy.features.detector.model import WordDetector, noisy_or
from capstudy.store.progress import progress
from capstudy.training.device import fits_on, mixed_precision, send
from capstudy.training.loop import Rows


class Bags(Protocol):
    """A split's images, each a bag of regions."""

    @property
    def inference_batch(self) -> int: ...

    def __len__(self) -> int: ...

    def load(self, batches: Sequence[Rows]) -> Iterable[Tensor]: ...


@dataclass(frozen=True)
class StoredBags:
    """Bags that are read from stored `regions`, an array (images, regions, channels)."""

    regions: NDArray[Any] | Tensor
    inference_batch: int = 128

    def __len__(self) -> int:
        return len(self.regions)

    def load(self, batches: Sequence[Rows]) -> Iterable[Tensor]:
        if not isinstance(regions := self.regions, Tensor):
            return (torch.from_numpy(regions[rows]) for rows in batches)
        return (regions[send(torch.from_numpy(rows), regions.device)] for rows in batches)

    def kept_on(self, device: torch.device) -> "StoredBags":
        """Move the regions to a GPU if they take at most half of its free memory.

        Then no training step has to copy them.
        """
        if device.type != "cuda" or not fits_on(device, self.regions.nbytes):
            return self
        return StoredBags(torch.as_tensor(self.regions).to(device))


@dataclass(frozen=True)
class ImageBags:
    paths: Sequence[Path]
    backbone: Backbone
    size: int

    @property
    def inference_batch(self) -> int:
        return max(1, min(128, 2_000_000 // self.size**2))

    def __len__(self) -> int:
        return len(self.paths)

    def load(self, batches: Sequence[Rows]) -> Iterable[Tensor]:
        return pixel_batches(([self.paths[row] for row in rows] for rows in batches), self.canvas)

    def canvas(self, image: Image.Image) -> Tensor:
        """Scale a photograph's longer side to `size`, and put it top left in a square of zeros."""
        width, height = (max(1, round(side * self.size / max(image.size))) for side in image.size)
        pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float32)
        square = np.zeros((self.size, self.size, 3), np.float32)
        square[:height, :width] = (pixels / 255 - self.backbone.mean) / self.backbone.std
        return torch.from_numpy(square).permute(2, 0, 1)


@torch.no_grad()
def detect(
    detector: WordDetector,
    bags: Bags,
    device: torch.device,
    images: Sequence[int] | None = None,
    bfloat16: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """Return log P and log(1 - P) on the CPU, for every word and, by default, every image."""
    detector.to(device).eval()
    rows, size = np.array(images or range(len(bags))), bags.inference_batch
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    results = []
    for inputs in progress(bags.load(batches), len(batches), "Detecting, batches"):
        with mixed_precision(device, bfloat16):
            logits = detector(send(inputs, device))
        results.append(torch.stack(noisy_or(logits)))
    present, absent = torch.cat(results, dim=1).cpu()
    return present, absent


def probabilities(
    detector: WordDetector,
    bags: Bags,
    device: torch.device,
    images: Sequence[int] | None = None,
    bfloat16: bool | None = None,
) -> NDArray[np.float32]:
    return detect(detector, bags, device, images, bfloat16)[0].exp().numpy()
