"""Finding every unreadable photograph before extraction starts."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from capstudy.data.photographs import check_image
from capstudy.data.stored import image_paths
from capstudy.errors import InputError, first_few
from capstudy.store.damage import read_cache
from capstudy.store.format import Format
from capstudy.store.paths import SharedPaths
from capstudy.store.progress import progress
from capstudy.store.tables import read_table

log = logging.getLogger(__name__)

# path, digest, problem (empty if readable).
CHECKED_IMAGES = Format("photographs", 1)


def check_images(root: str, images: pd.DataFrame, threads: int) -> pd.DataFrame:
    """Return `images` with a column `problem`, which says why a photograph cannot be read.

    An image that an earlier check could read is not decoded again.
    """
    tables = Path().glob(SharedPaths("*").checked_images())
    earlier = (read_cache(file, lambda path: read_table(path, CHECKED_IMAGES)) for file in tables)
    sound = {
        digest for table in earlier if table is not None for digest in readable(table)["digest"]
    }
    new, checked = images[~images["digest"].isin(sound)], images.assign(problem="")
    with ThreadPoolExecutor(threads) as pool:
        results = progress(pool.map(check_image, image_paths(root, new)), len(new), "Photographs")
        checked.loc[new.index, "problem"] = [problem or "" for problem in results]
    return checked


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
