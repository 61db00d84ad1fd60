"""The many ways of naming one image: 42, "42", 42.jpg, val2014/COCO_val2014_000000000042.jpg."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

IMAGE_SUFFIXES = frozenset(
    ["jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "gif", "tif", "tiff", "ppm", "pgm"]
) | {"avif", "heic", "heif"}
# Label Studio keeps an upload in its project's folder, with eight hex digits before its name.
_UPLOADED = re.compile(r"(?:.*/)?upload/\d+/([0-9a-f]{8}-(.+))")
_NUMBER = re.compile(r"(?:coco_[a-z]+\d{4}_)?0*([0-9]+)(?:\.0+)?")


class _Name(NamedTuple):
    text: str
    folder: str
    file: str
    stem: str

    @property
    def number(self) -> str | None:
        match = _NUMBER.fullmatch(self.stem)
        return match[1] if match else None


# The keys by which names are matched, from the strictest to the loosest.
_KEYS: list[Callable[[_Name], str | None]] = [
    lambda name: name.file,
    lambda name: name.file.casefold(),
    lambda name: name.stem,
    lambda name: name.number,
]


def is_image(name: str) -> bool:
    stem, _, suffix = name.rpartition(".")
    return bool(stem) and suffix.lower() in IMAGE_SUFFIXES


def match_ids(given: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each given id to the known id of the same image, in the order given.

    An id is left out if it fits no known id or several, or if another given id fits the same known
    id at least as well. So two given ids never map to the same known id.
    """
    order, all_known = list(dict.fromkeys(given)), set(known)
    matches = {text: text for text in order if text in all_known}
    waiting = [_parse(text) for text in order if text not in matches]
    names = [_parse(text) for text in all_known] if waiting else []
    for key in _KEYS:
        if not waiting:
            break
        index = defaultdict(list)
        for name in names:
            index[key(name)].append(name)
        index.pop(None, None)
        fits = {name: [o for o in index.get(key(name), ()) if _agree(name, o)] for name in waiting}
        single = {name.text: found[0].text for name, found in fits.items() if len(found) == 1}
        claims = Counter([*matches.values(), *single.values()])
        matches |= {text: other for text, other in single.items() if claims[other] == 1}
        waiting = [name for name, found in fits.items() if not found]
    return {text: matches[text] for text in order if text in matches}


def possibly_named(given: Iterable[str], known: Iterable[str]) -> set[str]:
    """Return every known id that some given id may stand for.

    Unlike `match_ids`, this function includes the doubtful matches.
    """
    index = defaultdict(list)
    for name in map(_parse, set(known)):
        index[name.number or name.stem].append(name)
    return {
        other.text
        for name in map(_parse, set(given))
        for other in index.get(name.number or name.stem, ())
        if _agree(name, other)
    }


def _parse(text: str) -> _Name:
    path = unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")
    folder, _, file = path.rpartition("/")
    original = file
    if uploaded := "upload/" in path and _UPLOADED.fullmatch(path):
        folder, file, original = "", *uploaded.groups()
    stem = original.rpartition(".")[0] if is_image(original) else original
    return _Name(text, f"/{folder.casefold()}" if folder else "", file, stem.casefold())


def _agree(one: _Name, other: _Name) -> bool:
    """Whether two names that match by a key can stand for the same image.

    The answer is no for cats/1.jpg and dogs/1.jpg, and for the two files 7.jpg and 007.jpg.
    """
    if not (one.folder.endswith(other.folder) or other.folder.endswith(one.folder)):
        return False
    if (
        one.stem == other.stem
        or one.file == other.file
        or not (is_image(one.file) and is_image(other.file))
    ):
        return True
    # COCO 2017 holds 2014's photographs, without the prefix.
    return one.stem.startswith("coco_") != other.stem.startswith("coco_")
