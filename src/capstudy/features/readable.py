"""Finding every unreadable photograph before extraction starts."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from capstudy.data.stored import image_paths
from capstudy.errors import InputError, first_few
from capstudy.features.images import check_image
from capstudy.job import progress
from capstudy.store.format import Format

log = logging.getLogger(__name__)

# path, digest, problem (empty if readable). The readable ones, in order, are the features' rows.
CHECKED_IMAGES = Format("images", 1)


def check_images(root: str, images: pd.DataFrame, threads: int) -> pd.DataFrame:
    with ThreadPoolExecutor(threads) as pool:
        results = pool.map(check_image, image_paths(root, images))
        problems = [problem or "" for problem in progress(results, len(images), "Photographs")]
    return images.assign(problem=problems)


def readable(images: pd.DataFrame) -> pd.DataFrame:
    return images[images["problem"] == ""].reset_index(drop=True)


def report_unreadable(images: pd.DataFrame, skip: bool) -> None:
    """Name each unreadable photograph, and stop unless they may be skipped."""
    unreadable = images[images["problem"] != ""]
    for path, problem in zip(unreadable["path"], unreadable["problem"], strict=True):
        log.warning("Unreadable: %s (%s)", path, problem)
    if len(unreadable) and not skip:
        raise InputError(
            f"{len(unreadable)} photographs cannot be read: {first_few(unreadable['path'])}. "
            "Replace them, or set data.skip_unreadable: true."
        )
