"""Images that a study has not seen. Their features are made as the study made its own."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from capstudy.features.backbones.loading import fetched_revision, load_backbone
from capstudy.features.detector.bags import Bags, ImageBags, StoredBags, probabilities
from capstudy.features.detector.calibration import CALIBRATION, detected_words
from capstudy.features.detector.model import WordDetector, load_detector
from capstudy.features.extraction import extract, vectors_or_regions
from capstudy.features.image_sets import FROZEN, ImageSet
from capstudy.features.settings import BackboneSettings, FeatureSettings
from capstudy.store.arrays import read_array
from capstudy.store.paths import BackbonePaths, StudyPaths
from capstudy.training.precision import fixed_bfloat16


class NewImages(ImageSet):
    """New images, whose features of each kind are computed when they are first asked for.

    `files` are by image id. `keys` name the folders of the backbones' stored features, which record
    the weights' revision.
    """

    def __init__(
        self,
        settings: FeatureSettings,
        paths: StudyPaths,
        files: Mapping[str, Path],
        device: str,
        keys: Mapping[BackboneSettings, str],
    ) -> None:
        self.paths, self.ids, self.files = paths, list(files), list(files.values())
        self._settings, self._device, self._keys = settings, torch.device(device), keys
        self._features: dict[str, NDArray[Any]] = {}

    def features(self, name: str) -> NDArray[Any]:
        if name not in self._features:
            self._features[name] = self._compute(name)
        return self._features[name]

    def _compute(self, name: str) -> NDArray[Any]:
        settings = self._settings
        if name == "attributes":
            return probabilities(self._detector, self._bags(), self._device, None, self._bfloat16)
        if name == "detected":
            chances, probability = self.features("attributes"), settings.detector.probability
            curves = None if probability else read_array(self.paths.calibration(), CALIBRATION)
            threshold = probability or settings.detector.precision
            detected = detected_words(
                chances, curves, self.attribute_words, threshold, self.function_words
            )
            return detected.astype(np.float16)
        grid = settings.attention_grid if name.endswith("-regions") else 0
        if name in FROZEN:
            return self._frozen(settings.image_backbone, grid)
        assert self._detector.backbone is not None
        backbone = self._detector.backbone
        return vectors_or_regions(backbone, grid, self._device, self._bfloat16, self.files)

    @cached_property
    def _bfloat16(self) -> bool:
        """Whether the study ran its detector in bfloat16."""
        return fixed_bfloat16(self.paths.detector_precision(), self._device, may_fix=False)

    @cached_property
    def _detector(self) -> WordDetector:
        return load_detector(self.paths.detector().weights, self._settings.detector_backbone)

    def _bags(self) -> Bags:
        settings = self._settings
        if self._detector.backbone:
            return ImageBags(self.files, self._detector.backbone, settings.detector.image_size)
        return StoredBags(self._frozen(settings.detector_backbone, settings.detector.grid))

    def _frozen(self, backbone: BackboneSettings, grid: int) -> NDArray[Any]:
        """Return a frozen backbone's regions, or its image vectors if `grid` is 0.

        A pass for regions gives the image vectors too, which are kept to save a second pass.
        """
        stored = BackbonePaths(self._keys[backbone], Path(self.paths.folder).parent)
        network = load_backbone(backbone, fetched_revision(stored.check("weights")))
        bfloat16 = fixed_bfloat16(stored.precision(), self._device, may_fix=False)
        vectors, regions = extract(network, self.files, grid, self._device, bfloat16)
        if backbone == self._settings.backbone:
            self._features.setdefault("frozen", vectors)
        return regions if grid else vectors
