"""A data set's images, each with what its caption files say about it."""

import posixpath
from dataclasses import dataclass, field

from capstudy.data.folders import split_named, split_of_file
from capstudy.data.ids import match_ids
from capstudy.data.layouts import Layout
from capstudy.errors import InputError, first_few


@dataclass(frozen=True)
class Catalogue:
    """Each image's captions, file, split and group, by image id.

    `captions` has every image. The other fields have only the images with such a label.
    """

    captions: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)


def build_catalogue(layout: Layout) -> Catalogue:
    catalogue = Catalogue()
    present = set(layout.image_files)
    for source, columns in layout.captions.items():
        images, files = columns["image_id"], columns.get("file", [])
        folder = posixpath.dirname(source)
        if folder and files:
            # Look a file name up in its caption file's folder first, because train/ and test/ may
            # each have a 1.jpg.
            beside = {f: path for f in set(files) if (path := f"{folder}/{f}") in present}
            named_by_file = images == files
            files = [beside.get(file, file) for file in files]
            if named_by_file and len(layout.captions) > 1:
                images = files
        for image, caption in zip(images, columns["caption"], strict=True):
            catalogue.captions.setdefault(image, []).append(caption)

        splits = columns.get("split", [])
        if splits:
            spelled = {name: split_named(name) or name for name in set(splits)}
            splits = [spelled[name] for name in splits]
        elif len(layout.captions) > 1:
            splits = [split_of_file(source) or ""] * len(images)
        for kind, known, labels in [
            ("photographs", catalogue.files, files),
            ("splits", catalogue.splits, splits),
            ("groups", catalogue.groups, columns.get("group", [])),
        ]:
            clashes = [
                f"{image} ({known[image]} and {label})"
                for image, label in dict.fromkeys(zip(images, labels, strict=False))
                if label and known.setdefault(image, label) != label
            ]
            if clashes:
                raise InputError(
                    f"{layout.root / source}: an image has two {kind}: {first_few(clashes)}; "
                    "give each image one"
                )
    return catalogue


def locate_images(catalogue: Catalogue, layout: Layout) -> dict[str, str]:
    """Return the path of each image whose photograph is present."""
    names = {image: catalogue.files.get(image, image) for image in catalogue.captions}
    paths = match_ids(names.values(), layout.image_files)
    return {image: paths[name] for image, name in names.items() if name in paths}
