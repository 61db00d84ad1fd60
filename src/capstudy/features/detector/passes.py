"""Opening what a detector reads of a split, and a resumable pass over it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from capstudy.data.stored import image_paths, read_images
from capstudy.features.detector.bags import Bags, ImageBags, StoredBags
from capstudy.features.detector.model import WordDetector
from capstudy.features.stored import FEATURES, read_features
from capstudy.store.arrays import write_blocks
from capstudy.store.atomic import StrPath
from capstudy.store.fingerprint import job_identity
from capstudy.store.parts import Item, kept_parts
from capstudy.store.paths import StudyPaths
from capstudy.training.device import Device


def write_pass(
    paths: StudyPaths,
    feature: str,
    split: str,
    settings: Iterable[object],
    items: Sequence[Item],
    compute: Callable[[Sequence[Item]], NDArray[Any]],
) -> None:
    """Compute a split's features in resumable parts, and write them.

    `settings` hold the images' fingerprint, so gigabytes of regions need not be hashed.
    """
    identity = job_identity([paths.detector().weights], settings)
    with kept_parts(paths.feature_parts(feature, split), identity) as parts:
        write_blocks(paths.features(feature, split), parts.blocks(split, items, compute), FEATURES)


def open_bags(
    detector: WordDetector, source: StrPath, root: StrPath, split: str, keep_on: Device = "cpu"
) -> Bags:
    """Open the bags that a detector reads for one split.

    `source` is the split's stored features, or for a fine-tuned detector the table of images. Image
    vectors count as bags of one region, for which the noisy-OR is logistic regression.
    """
    if detector.backbone is None or detector.config.image_size is None:
        return StoredBags(as_regions(source)).kept_on(torch.device(keep_on))
    paths = image_paths(root, read_images(source, split))
    return ImageBags(paths, detector.backbone, detector.config.image_size)


def as_regions(path: StrPath) -> NDArray[Any]:
    features = read_features(path)
    return features[:, None] if features.ndim == 2 else features
