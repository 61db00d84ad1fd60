"""Image vectors and pooled regions from a backbone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from capstudy.errors import InputError
from capstudy.features.backbones.base import Backbone
from capstudy.features.batches import in_batches, pixel_batches
from capstudy.store.progress import progress
from capstudy.training.device import mixed_precision, send


@torch.inference_mode()
def extract(
    backbone: Backbone,
    paths: Sequence[Path],
    grid: int,
    device: torch.device,
    bfloat16: bool | None = None,
) -> tuple[NDArray[np.float32], NDArray[np.float16]]:
    """Vectors (images, features), and regions (images, grid * grid, channels), row by row.

    With a grid of 0 there are no regions.
    """
    backbone.to(device).eval()
    batches = in_batches(paths, device)
    all_vectors, all_regions = [], []
    pixels = pixel_batches(batches, backbone.preprocess)
    for inputs in progress(pixels, len(batches), "Batches"):
        with mixed_precision(device, bfloat16):
            vectors, regions = backbone(send(inputs, device))
        pooled = adaptive_avg_pool2d(regions.float(), grid) if grid else regions[..., :0, :0]
        # These copies do not wait for the GPU, so the GPU works while the next batch is put
        # together.
        all_vectors.append(vectors.float().to("cpu", non_blocking=True))
        all_regions.append(pooled.flatten(2).transpose(1, 2).half().to("cpu", non_blocking=True))
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    vectors, regions = torch.cat(all_vectors), torch.cat(all_regions)
    _check(paths, vectors, regions)
    return vectors.numpy(), regions.numpy()


def vectors_or_regions(
    backbone: Backbone, grid: int, device: torch.device, bfloat16: bool, paths: Sequence[Path]
) -> NDArray[Any]:
    """Return the images' regions if there is a grid, and otherwise their vectors."""
    vectors, regions = extract(backbone, paths, grid, device, bfloat16)
    return regions if grid else vectors


def _check(paths: Sequence[Path], vectors: Tensor, regions: Tensor) -> None:
    sound = vectors.isfinite().all(1) & vectors.any(1) & regions.isfinite().flatten(1).all(1)
    for path, is_sound in zip(paths, sound.tolist(), strict=True):
        if not is_sound:
            raise InputError(
                f"{path}: the backbone's features are zero or not finite. "
                "Check the photograph and the backbone's weights."
            )
