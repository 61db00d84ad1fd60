"""New photographs' features, made as the study made its own."""

from collections.abc import Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.bags import Bags, ImageBags, StoredBags, probabilities
from capstudy.features.detector.calibration import CALIBRATION, detected_words
from capstudy.features.detector.model import load_detector
from capstudy.features.extraction import extract
from capstudy.pipeline.needs import DETECTOR, FROZEN
from capstudy.store.arrays import read_array
from capstudy.study.model import Study


def new_features(
    study: Study, folder: Path, channels: Set[str], paths: Sequence[Path], device: torch.device
) -> dict[str, NDArray[Any]]:
    found: dict[str, NDArray[Any]] = {}
    if channels - FROZEN:
        detector = load_detector(folder / DETECTOR, study.detector_backbone)
    if "attributes" in channels:
        if detector.backbone:
            bags: Bags = ImageBags(paths, detector.backbone, study.detector.image_size)
        else:
            vectors, regions = extract(
                load_backbone(study.detector_backbone), paths, study.detector.grid, device
            )
            bags = StoredBags(regions)
            found |= {"frozen": vectors} if study.detector_backbone == study.backbone else {}
        found["attributes"] = probabilities(detector, bags, device)
    if "detected" in channels:
        curves = read_array(folder / "detector/calibration.safetensors", CALIBRATION)
        words, precision = detector.config.words, study.detector.precision
        found["detected"] = detected_words(found["attributes"], curves, words, precision).astype(
            np.float16
        )
    for channel in channels - found.keys():
        backbone = load_backbone(study.backbone) if channel in FROZEN else detector.backbone
        assert backbone is not None
        grid = study.attention_grid if channel.endswith("-regions") else 0
        found[channel] = extract(backbone, paths, grid, device)[1 if grid else 0]
    return found
