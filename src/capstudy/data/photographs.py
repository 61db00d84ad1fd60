"""The one loader of photographs, for training and for captioning."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from capstudy.errors import InputError
from capstudy.store.atomic import StrPath
from capstudy.store.fingerprint import bytes_digest, file_digest

log = logging.getLogger(__name__)

THUMBNAIL_SIDE = 16
MAX_PIXELS = 80_000_000
MAX_BYTES = 512 * 2**20

# `capstudy.gpu_check` also runs on bare machines, which lack this plugin.
with suppress(ModuleNotFoundError):
    import_module("pillow_heif").register_heif_opener()
# Naming the formats keeps out EPS, which Pillow hands to Ghostscript.
_FORMATS = [
    name
    for name in ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "HEIF")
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
_START_OF_SCAN = b"\xff\xda"
_BETWEEN_SCANS = (b"\xff\xc4", _START_OF_SCAN)  # Huffman tables, and a scan's header
_START_OF_JPEG, _END_OF_JPEG = b"\xff\xd8", b"\xff\xd9"
_TOO_MANY_PIXELS = f"past the limit of {MAX_PIXELS:,} pixels"
# The usual values of white: in floats, and in 8, 10, 12, 14 and 16 bits.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)

# A picture is `rescaled` if its values do not have the range of the data type that holds them.
Condition = Literal["sound", "damaged", "rescaled", "mostly missing", "unreadable"]


class Photograph(type(Path())):  # type: ignore[misc]
    """The path of a study's image. Reading fails if the file has changed since planning."""

    digest = ""

    @classmethod
    def planned(cls, path: StrPath, digest: str) -> Self:
        photograph = cls(path)
        photograph.digest = digest
        return photograph


class Glance(NamedTuple):
    """A photograph's condition and thumbnail.

    The thumbnail is a square of RGB bytes. It is empty if the file cannot be used.
    """

    condition: Condition
    thumbnail: bytes = b""


class ChangedError(InputError):
    """A photograph has changed since the study was planned."""


class _MostlyMissingError(ValueError):
    pass


def load_image(path: StrPath) -> Image.Image:
    """The upright RGB picture. A damaged file is decoded as far as it goes, with a warning."""
    try:
        picture, condition = _decode(read_photograph(path))
    except ChangedError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        raise InputError(f"cannot read {path}: {_reason(error)}; replace or remove it") from error
    if condition == "damaged":
        log.warning("%s is truncated or damaged, and was decoded as far as it goes", path)
    return picture


def check_image(path: StrPath) -> str | None:
    """Why `load_image` would refuse the file, or None. Safe to call from several threads."""
    try:
        _decode(read_photograph(path))
    except ChangedError:
        raise
    except Exception as error:
        return _reason(error)
    return None


def glance(path: StrPath) -> Glance:
    """Decode a photograph at a small size, which is several times as quick for a JPEG."""
    try:
        picture, condition = _decode(read_photograph(path), least_side=8 * THUMBNAIL_SIDE)
    except ChangedError:
        raise
    except _MostlyMissingError:
        return Glance("mostly missing")
    except Exception:
        return Glance("unreadable")
    size = THUMBNAIL_SIDE, THUMBNAIL_SIDE
    return Glance(condition, picture.resize(size, Image.Resampling.BILINEAR).tobytes())


def picture_digest(digest: str, condition: Condition) -> str:
    """Return the name under which everything that is made from a picture is stored.

    The name is the file's digest. The condition is appended for a rescaled or mostly missing
    picture, because the result then depends on the loader's choices as well as on the file.
    """
    marked = condition in ("rescaled", "mostly missing")
    return f"{digest}-{condition.replace(' ', '-')}" if marked else digest


def picture_digests(paths: Sequence[Path]) -> list[str]:
    """Return the `picture_digest` of each readable file.

    A `Photograph` keeps the digest with which it was planned.
    """

    def digest(path: Path) -> str:
        if isinstance(path, Photograph) and path.digest:
            return path.digest
        # Only the header is read, unless the picture has more than 8 bits.
        with suppress(Exception), Image.open(path, formats=_FORMATS) as image:
            if _is_deep(image):
                return picture_digest(file_digest(path), glance(path).condition)
        return file_digest(path)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(digest, paths))


def read_photograph(path: StrPath) -> bytes:
    """Return the file's bytes. A `Photograph` is refused if it has changed since planning."""
    planned = path.digest if isinstance(path, Photograph) else ""
    size = Path(path).stat().st_size
    if size > MAX_BYTES:
        raise ValueError(f"past the limit of {MAX_BYTES:,} bytes")
    data = Path(path).read_bytes()
    if planned and not planned.startswith(bytes_digest(data)):
        raise ChangedError(f"{path} has changed since the study was planned. Run the study again.")
    return data


def refuse_changed(paths: Iterable[StrPath]) -> None:
    """Refuse photographs that have changed since planning, for readers other than `load_image`."""
    for path in paths:
        read_photograph(path)


def _decode(data: bytes, least_side: int | None = None) -> tuple[Image.Image, Condition]:
    if not data:
        raise ValueError("the file is empty")
    # The zeros that an unfinished download leaves at the end of a JPEG would pass for its pixels.
    data = data.rstrip(b"\0") if data.startswith(_START_OF_JPEG) else data
    image = _open(data)
    if least_side:
        image.draft(None, (least_side, least_side))
    condition: Condition = "sound"
    is_deep, low_bytes = _is_deep(image), _low_bytes(image, data)
    try:
        image.load()
    except (OSError, SyntaxError):
        image, condition = _salvage(data), "damaged"
    picture: Image.Image = image
    if is_deep:
        picture, is_rescaled = _eight_bits(image, low_bytes)
        condition = "rescaled" if is_rescaled else condition
    return _upright(_rgb(picture), image), condition


def _open(data: bytes) -> ImageFile.ImageFile:
    image = Image.open(BytesIO(data), formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(_TOO_MANY_PIXELS)
    return image


def _salvage(data: bytes) -> ImageFile.ImageFile:
    """Keep the rows decoded before the fault.

    Pillow's LOAD_TRUNCATED_IMAGES is global, so it would hide damage from other threads.
    """
    is_jpeg = data.startswith(_START_OF_JPEG)
    image = _open(_closed_jpeg(data) if is_jpeg else data)
    try:
        image.load()
    except (OSError, SyntaxError):
        image.tile = []
        if image.getbbox(alpha_only=False) is None:
            raise
    # What was not decoded is grey in a JPEG, which CMYK inverts, and zero in the other formats.
    rows = np.asarray(image).reshape(image.height, -1)
    blank_rows = np.isin(rows, (127, 128) if is_jpeg else 0).all(axis=1)
    # A progressive JPEG has every row after its first scan of about ten, but only as a blur.
    is_a_blur = image.info.get("progressive") and data.count(_START_OF_SCAN) < 5
    if blank_rows.mean() > 0.5 or is_a_blur:
        raise _MostlyMissingError("the file is cut short, and most of the picture is missing")
    return image


def _closed_jpeg(data: bytes) -> bytes:
    """Give a truncated JPEG a proper end.

    A progressive JPEG yields no row until its end is seen.
    """
    segment = max(data.rfind(marker) for marker in _BETWEEN_SCANS)
    length = int.from_bytes(data[segment + 2 : segment + 4])
    whole = segment < 0 or segment + 2 + max(length, 2) <= len(data)
    return (data if whole else data[:segment]) + _END_OF_JPEG


def _is_deep(image: ImageFile.ImageFile) -> bool:
    """Whether a picture that is yet to be loaded has more than 8 bits."""
    return image.mode.startswith("I") or image.mode == "F" or _is_deep_colour_png(image)


def _is_deep_colour_png(image: ImageFile.ImageFile) -> bool:
    return image.format == "PNG" and any(tile.args == "RGB;16B" for tile in image.tile)


def _low_bytes(image: ImageFile.ImageFile, data: bytes) -> Image.Image | None:
    """Return the low bytes of a 16-bit colour PNG, or None for any other picture.

    Pillow keeps only the high bytes, so decoding in the other byte order gives the low bytes.
    """
    if not _is_deep_colour_png(image):
        return None
    swapped = _open(data)
    swapped.tile = [tile._replace(args="RGB;16L") for tile in swapped.tile]
    with suppress(OSError, SyntaxError):
        swapped.load()
    swapped.tile = []
    return swapped


def _eight_bits(image: Image.Image, low_bytes: Image.Image | None) -> tuple[Image.Image, bool]:
    """Scale a deeper picture to 8 bits, and say whether its range differed from its data type's.

    No file says how many of its bits are in use, so white is the usual value that the brightest
    pixels come near. A picture that fits none, or has negative values, is stretched over its range.
    One pixel in a thousand may lie outside, as a hot pixel or a mark for missing data does.
    """
    values = np.asarray(image, np.float32)
    values = 256 * values + np.asarray(low_bytes) if low_bytes else values
    numbers = values[np.isfinite(values)]
    darkest, brightest = np.quantile(
        numbers if numbers.size else 0, [0.001, 0.999], method="nearest"
    )
    fitting = (white for white in _WHITES if darkest >= 0 and white / 4 < brightest <= white)
    black, white = min(darkest, 0), next(fitting, brightest)
    of_the_type = {"F": (1, 255), "I": (255, 65535)}.get(image.mode, (65535,))
    is_rescaled = bool(black or white not in of_the_type)
    if low_bytes and not is_rescaled:
        return image, False
    levels = np.nan_to_num(values - black, posinf=0, neginf=0) * (255 / ((white - black) or 1))
    return Image.fromarray((levels.clip(0, 255) + 0.5).astype(np.uint8)), is_rescaled


def _rgb(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")


def _upright(picture: Image.Image, source: Image.Image) -> Image.Image:
    turn = None
    with suppress(Exception):  # faulty EXIF data does not spoil the pixels
        turn = _TURNS.get(source.getexif().get(_ORIENTATION_TAG, 1))
    # Clear the EXIF data, or a later preprocessor would turn the picture again.
    picture.info.clear()
    return picture if turn is None else picture.transpose(turn)


def _reason(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "not a picture in a known format"
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return _TOO_MANY_PIXELS
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
