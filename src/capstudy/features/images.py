"""The one loader of photographs, for training and for captioning."""

import logging
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import cast

from PIL import Image, ImageFile, UnidentifiedImageError

from capstudy.errors import InputError
from capstudy.store.atomic import StrPath

log = logging.getLogger(__name__)

MAX_PIXELS = 80_000_000
MAX_BYTES = 512 * 2**20

# Naming the formats keeps out EPS, which Pillow hands to Ghostscript.
_FORMATS = [
    name
    for name in ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")
    if name in Image.registered_extensions().values()
]
_ORIENTATION_TAG = 0x0112
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_BETWEEN_SCANS = (b"\xff\xc4", b"\xff\xda")  # Huffman tables, and a scan's header
_END_OF_JPEG = b"\xff\xd9"
_TOO_MANY_PIXELS = f"past the limit of {MAX_PIXELS:,} pixels"


def load_image(path: StrPath) -> Image.Image:
    """The upright RGB picture. A damaged file is decoded as far as it goes, with a warning."""
    try:
        picture, damaged = _read(Path(path))
    except Exception as error:  # Pillow's decoders raise many kinds
        raise InputError(f"cannot read {path}: {_reason(error)}; replace or remove it") from error
    if damaged:
        log.warning("%s is truncated or damaged, and was decoded as far as it goes", path)
    return picture


def check_image(path: StrPath) -> str | None:
    """Why `load_image` would refuse the file, or None. Safe to call from several threads."""
    try:
        _read(Path(path))
    except Exception as error:
        return _reason(error)
    return None


def _read(path: Path) -> tuple[Image.Image, bool]:
    size = path.stat().st_size
    if not 0 < size <= MAX_BYTES:
        raise ValueError(f"past the limit of {MAX_BYTES:,} bytes" if size else "the file is empty")
    data = path.read_bytes()
    image: Image.Image = _open(data)
    damaged = False
    try:
        image.load()
    except (OSError, SyntaxError):
        image, damaged = _salvage(data), True
    return _upright(_rgb(image), image), damaged


def _open(data: bytes) -> ImageFile.ImageFile:
    image = Image.open(BytesIO(data), formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(_TOO_MANY_PIXELS)
    return image


def _salvage(data: bytes) -> Image.Image:
    """Keep the rows decoded before the fault.

    Pillow's LOAD_TRUNCATED_IMAGES is global, so it would hide damage from other threads.
    """
    image = _open(_closed_jpeg(data) if data.startswith(b"\xff\xd8") else data)
    try:
        image.load()
    except (OSError, SyntaxError):
        image.tile = []
        if image.getbbox(alpha_only=False) is None:
            raise
    return image


def _closed_jpeg(data: bytes) -> bytes:
    """End a JPEG properly. A progressive one yields no row until its end is seen."""
    segment = max(data.rfind(marker) for marker in _BETWEEN_SCANS)
    length = int.from_bytes(data[segment + 2 : segment + 4])
    whole = segment < 0 or segment + 2 + max(length, 2) <= len(data)
    return (data if whole else data[:segment]) + _END_OF_JPEG


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips at 255, which turns a 16-bit picture white.
        wide = image if image.mode == "F" else image.convert("I")
        brightest = cast(float, wide.getextrema()[1])
        white = 1 if image.mode == "F" and brightest <= 1 else 255
        if image.mode.startswith("I;16") or brightest > 255:
            white = 65535
        image = wide.point(lambda value: value * (255 / max(white, brightest)) + 0.5).convert("L")
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")


def _upright(picture: Image.Image, source: Image.Image) -> Image.Image:
    turn = None
    with suppress(Exception):  # faulty EXIF data does not spoil the pixels
        turn = _TURNS.get(source.getexif().get(_ORIENTATION_TAG, 1))
    picture.info.clear()  # or a later preprocessor would turn it again
    return picture if turn is None else picture.transpose(turn)


def _reason(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "not a picture in a known format"
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return _TOO_MANY_PIXELS
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
