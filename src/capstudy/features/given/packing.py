"""Checks given features, and copies those of a study's images into a pack."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.data.results import match_results
from capstudy.errors import InputError, first_few
from capstudy.features.given.source import Features, Source
from capstudy.features.stored import FEATURES
from capstudy.store.arrays import row_writer
from capstudy.store.progress import progress


def positions_of(source: Source, names: Mapping[str, str]) -> dict[int, str]:
    """Map positions in the source to the images that they hold. `names` are their file names."""
    ids, positions = source.ids(), dict[str, int]()
    matched = match_results(ids, names)
    for position, given in enumerate(ids):
        if given in matched and positions.setdefault(matched[given], position) != position:
            raise InputError(f"{source.place}: image {given} is there twice; keep one of them.")
    if absent := [image for image in names if image not in positions]:
        raise InputError(
            f"{source.place} has no features for {len(absent):,} of {len(names):,} images: "
            f"{first_few(absent)}. Its ids are {first_few(ids, 3)}."
        )
    return {position: image for image, position in positions.items()}


def write_packs(source: Source, names: Mapping[str, str], files: Mapping[str, str]) -> None:
    """Write a pack with a row for each image of `names`, in that order.

    `files` has the file for the `vectors`, and perhaps one for the `regions`.
    """
    positions, rows = positions_of(source, names), {image: row for row, image in enumerate(names)}
    first: dict[str, tuple[str, tuple[int, ...]]] = {}
    with ExitStack() as stack:
        writers = {
            part: stack.enter_context(row_writer(file, len(rows), FEATURES))
            for part, file in files.items()
        }
        for position, features in progress(source.read(positions), len(rows), "Images"):
            image = positions[position]
            for part, write in writers.items():
                array = _checked(features, part, f"{source.place}: image {image}")
                other, shape = first.setdefault(part, (image, array.shape))
                if array.shape != shape:
                    raise InputError(
                        f"{source.place}: the {part} of image {image} have the shape "
                        f"{array.shape}, but those of image {other} have {shape}. "
                        + (_VARYING if array.shape[1:] == shape[1:] != () else "They must agree.")
                    )
                write(rows[image], array)


_VARYING = (
    "The word detector and the systems that attend need equally many regions in every image. Give "
    "features with a fixed number, or use only the systems that read the image vector."
)


def _checked(features: Features, part: str, place: str) -> NDArray[Any]:
    """Return an image's vector or regions as they are stored. The default vector is their mean."""
    is_vector = part == "vectors" and features.vector is not None
    given = features.vector if is_vector else features.regions
    if given is None or given.dtype.kind not in "fiub" or not given.size:
        raise InputError(f"{place} has no {part} of numbers.")
    with np.errstate(over="ignore", invalid="ignore"):
        if part == "regions":
            array = given.astype(np.float16)
        else:
            array = given.astype(np.float32) if is_vector else given.mean(0, dtype=np.float32)
    if not np.isfinite(array).all():
        fault = "too large to store" if np.isfinite(given).all() else "NaN or infinite"
        raise InputError(f"{place} has features that are {fault}. Make them again.")
    if not array.any():
        raise InputError(f"{place} has features that are all zero. Make them again.")
    return array
