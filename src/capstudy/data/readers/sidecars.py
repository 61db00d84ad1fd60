"""A folder of images with a .txt beside each, as img2dataset and many training tools keep them."""

import posixpath
from collections.abc import Sequence
from typing import Any

from capstudy.data.folders import is_note, list_files, split_listed_in, split_of_file
from capstudy.data.ids import is_image
from capstudy.data.readers.decoding import read_bytes
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.samples import TEXT_SUFFIXES, sample_field, table_of_samples
from capstudy.data.readers.table import Table
from capstudy.errors import InputError


def parse_sidecars(file: InputFile) -> Table:
    files = list_files(file.path)
    # Captions may also lie in a folder of their own, named after their images.
    found = sidecars(files) or {name: _stem(name) for name in files if _is_caption(name)}
    has_text = any(map(_is_text, found))
    wants_json = not has_text or '"json.' in file.columns.model_dump_json()
    samples: dict[str, dict[str, Any]] = {}
    for name, image in found.items():
        if _is_text(name) or wants_json:
            path = file.path / name
            field = sample_field(_suffix(name), read_bytes(path), path)
            if field.keys() & samples.setdefault(image, {"image": image}).keys():
                raise InputError(f"{path}: {image} has another file of text; keep only one")
            samples[image] |= field
    table = table_of_samples(file, samples, "sidecars")
    splits = [split_of_file(posixpath.dirname(image)) for image in samples]
    return table.with_column("split", splits) if all(splits) else table


def sidecars(files: Sequence[str]) -> dict[str, str]:
    """Map each sidecar file, such as a.txt, a.jpg.txt or a.json, to its image.

    A sidecar with no image maps to its own name without the suffix. A folder counts only if at
    least half of its images have a sidecar. A single pair does not count, because it may be a table
    of captions and a picture of the data set.
    """
    images = {key: name for name in files if is_image(name) for key in (_stem(name), name)}
    text_files = [n for n in files if _is_text(n) or _suffix(n) == "json"]
    paired = {images[_stem(name)] for name in text_files if _stem(name) in images}
    if len(paired) < 2:
        return {}
    balance: dict[str, int] = {}
    for image in set(images.values()):
        folder = posixpath.dirname(image)
        balance[folder] = balance.get(folder, 0) + (1 if image in paired else -1)
    return {
        name: images.get(_stem(name), _stem(name))
        for name in text_files
        if balance.get(posixpath.dirname(name), -1) >= 0
        and (_stem(name) in images or _is_caption(name))
    }


def _is_caption(name: str) -> bool:
    return _is_text(name) and not (is_note(name) or split_listed_in(name))


def _is_text(name: str) -> bool:
    return _suffix(name) in TEXT_SUFFIXES


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0]


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1][1:].lower()
