"""How many altered copies of real photographs are found, and how many other pairs are confused.

python benchmarks/copies.py FOLDER_OF_PHOTOGRAPHS
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from capstudy.data.copies import near_pairs
from capstudy.data.photographs import glance

SAMPLE = 500
# The share of the size that a copy keeps, and its JPEG quality.
ALTERATIONS = {
    "saved again at quality 30": (1, 30),
    "half the size": (0.5, 75),
    "a quarter of the size": (0.25, 75),
    "three times the size": (3, 75),
}


def altered(file: Path, scale: float, quality: int, scratch: Path) -> bytes:
    with Image.open(file) as picture:
        size = round(picture.width * scale), round(picture.height * scale)
        picture.convert("RGB").resize(size).save(scratch, "JPEG", quality=quality)
    return glance(scratch).thumbnail


def main(folder: Path) -> None:
    files, started = sorted(folder.rglob("*.jpg")), time.perf_counter()
    thumbnails = [glance(file).thumbnail for file in files]
    pairs = list(near_pairs(thumbnails))
    seconds = time.perf_counter() - started
    print(f"{len(files):,} photographs in {seconds:.0f} s. Pairs that count as copies:")
    for first, second in pairs:
        print(f"  {files[first].name} {files[second].name}")
    with TemporaryDirectory() as scratch:
        for name, alteration in ALTERATIONS.items():
            copies = (altered(file, *alteration, Path(scratch, "copy")) for file in files[:SAMPLE])
            found = [any(near_pairs(pair)) for pair in zip(thumbnails, copies, strict=False)]
            print(f"{name}: {sum(found)} of {len(found)} found")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
