"""A resumable pass of the trained detector, or of its backbone, over one split."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from capstudy.features.stored import FEATURES
from capstudy.store.arrays import write_blocks
from capstudy.store.fingerprint import job_identity
from capstudy.store.parts import Item, kept_parts
from capstudy.store.paths import StudyPaths


def write_pass(
    paths: StudyPaths,
    feature: str,
    split: str,
    settings: Iterable[object],
    items: Sequence[Item],
    compute: Callable[[Sequence[Item]], NDArray[Any]],
) -> None:
    """`settings` hold the images' fingerprint, so gigabytes of regions need not be hashed."""
    identity = job_identity([paths.detector().weights], settings)
    with kept_parts(paths.feature_parts(feature, split), identity) as parts:
        write_blocks(paths.features(feature, split), parts.blocks(split, items, compute), FEATURES)
