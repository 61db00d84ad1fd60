"""Small JPEG copies of photographs."""

import io
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd
from PIL import Image

from capstudy.data.photographs import load_image
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.progress import progress
from capstudy.store.tables import read_parts, write_parts

# image_id, jpeg.
THUMBNAILS = Format("thumbnails", 1)
SIDE, _IMAGES_A_PART = 288, 512


def as_jpeg(path: StrPath, side: int) -> bytes:
    """Return a photograph as an upright JPEG, no larger than `side` and without metadata."""
    picture, buffer = load_image(path), io.BytesIO()
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    tiny = max(picture.size) < SIDE // 2
    picture.save(buffer, "JPEG", quality=95 if tiny else 85, subsampling=0 if tiny else 2)
    return buffer.getvalue()


def write_thumbnails(
    path: StrPath, image_ids: Sequence[str], files: Sequence[Path], side: int = SIDE
) -> None:
    starts = range(0, len(image_ids), _IMAGES_A_PART)
    parts = (
        pd.DataFrame(
            {
                "image_id": image_ids[rows],
                "jpeg": [as_jpeg(file, side) for file in files[rows]],
            }
        )
        for rows in (slice(start, start + _IMAGES_A_PART) for start in starts)
    )
    write_parts(path, progress(parts, len(starts), "Parts"), THUMBNAILS)


def read_thumbnails(path: StrPath, wanted: Collection[str]) -> dict[str, Image.Image]:
    return {
        image_id: Image.open(io.BytesIO(jpeg))
        for part in read_parts(path, THUMBNAILS)
        for image_id, jpeg in part[part["image_id"].isin(wanted)].itertuples(index=False)
    }
