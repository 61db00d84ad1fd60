"""A resumable pass of the trained detector, or of its backbone, over every split."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from capstudy.data.settings import SPLITS
from capstudy.features.stored import FEATURES
from capstudy.store.arrays import write_blocks
from capstudy.store.fingerprint import job_identity
from capstudy.store.parts import kept_parts
from capstudy.store.paths import StudyPaths

# A split's items, and the function that gives a row of features for each of some of them.
Work = tuple[Sequence[Any], Callable[[Sequence[Any]], NDArray[Any]]]


def write_pass(
    paths: StudyPaths, feature: str, settings: Iterable[object], work: Callable[[str], Work]
) -> None:
    # The table of images holds each file's digest, so gigabytes of regions need not be hashed.
    identity = job_identity([paths.detector().weights, paths.images()], settings)
    with kept_parts(paths.feature_parts(feature), identity) as parts:
        for split in SPLITS:
            write_blocks(
                paths.features(feature, split), parts.blocks(split, *work(split)), FEATURES
            )
