"""The objects that are in each image: COCO's instance annotations, or a user's own list."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from capstudy.data.ids import match_ids
from capstudy.data.readers.decoding import clean_text
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.rows import read_rows
from capstudy.data.readers.table import cell_text
from capstudy.errors import InputError, first_few
from capstudy.store.atomic import StrPath


class Objects(NamedTuple):
    by_image: Mapping[str, Sequence[str]]
    source: str = "`objects`"
    # COCO's labels miss objects that people saw, so CHAIR adds those that the references name.
    are_instances: bool = False

    def of(self, images: Sequence[str]) -> list[Sequence[str]]:
        ids = match_ids(images, self.by_image)
        if absent := [image for image in images if image not in ids]:
            raise InputError(
                f"{self.source} does not list image {first_few(absent)}; its ids are "
                f"{first_few(self.by_image, 3)}. An image with no objects needs an empty entry."
            )
        return [self.by_image[ids[image]] for image in images]


class Instances(NamedTuple):
    """A file of COCO's instances."""

    classes: list[str]
    # For each image, the class of each box and the box's share of the image's area.
    boxes: dict[str, list[tuple[str, float]]]


def read_instances(path: Path) -> Instances:
    found = InputFile(path).json
    with _as_instances(path):
        names = {str(category["id"]): _name(category["name"]) for category in found["categories"]}
        areas = {cell_text(each["id"]): each["width"] * each["height"] for each in found["images"]}
        boxes: dict[str, list[tuple[str, float]]] = {image: [] for image in areas}
        for annotation in found["annotations"]:
            image, (_, _, width, height) = cell_text(annotation["image_id"]), annotation["bbox"]
            share = width * height / areas[image]
            boxes[image].append((names[str(annotation["category_id"])], share))
    return Instances(list(names.values()), boxes)


def instances_beside(captions: StrPath) -> Path | None:
    """Return the instances file that COCO keeps beside a caption file, if it is there.

    For captions_val2014.json, that file is instances_val2014.json.
    """
    path = Path(captions)
    instances = path.with_name(path.name.replace("captions_", "instances_", 1))
    return instances if instances != path and instances.is_file() else None


def find_instances(root: StrPath) -> list[Path]:
    """COCO's instance annotations in a data set's folder."""
    found = (sorted(Path(root).glob(f"{depth}instances_*.json")) for depth in ("", "*/", "*/*/"))
    return next(filter(None, found), [])


def read_objects(paths: Iterable[StrPath]) -> Objects:
    """Read and merge files that list each image's objects.

    Each file is COCO's instances, `{image id: [names]}`, or a table of image_id and object.
    """
    files = [_read(Path(path)) for path in paths]
    by_image = {image: names for file in files for image, names in file.by_image.items()}
    source = first_few(file.source for file in files)
    return Objects(by_image, source, any(file.are_instances for file in files))


def _read(path: Path) -> Objects:
    found = InputFile(path).json
    if isinstance(found, dict) and "annotations" in found:
        return Objects(_instances(found, path), str(path), are_instances=True)
    if isinstance(found, dict) and "image_id" not in found:
        return listed_objects(found, str(path))
    table = read_rows(path, ["image_id", "object"])
    cells, by_image = table.cells("object"), dict[str, list[str]]()
    for row, image in enumerate(table.texts("image_id")):
        if not image:
            raise InputError(f"{table.place(row)}: the image_id is empty; fill it in.")
        cell = cells[row]
        names = cell if isinstance(cell, list) else re.split("[,;|]", cell_text(cell))
        by_image.setdefault(image, []).extend(filter(None, map(_name, names)))
    return Objects(by_image, str(path))


def listed_objects(given: Mapping[Any, Any], source: str = "`objects`") -> Objects:
    for image, names in given.items():
        if not isinstance(names, list | tuple | set) or not all(isinstance(n, str) for n in names):
            raise InputError(f"{source}: the objects of image {image} must be a list of names.")
    return Objects(
        {cell_text(image): [*map(_name, objects)] for image, objects in given.items()}, source
    )


def _name(cell: object) -> str:
    return clean_text(cell_text(cell))


def _instances(found: Mapping[str, Any], path: Path) -> dict[str, list[str]]:
    with _as_instances(path):
        names = {str(category["id"]): _name(category["name"]) for category in found["categories"]}
        by_image: dict[str, set[str]] = {cell_text(image["id"]): set() for image in found["images"]}
        for annotation in found["annotations"]:
            by_image[cell_text(annotation["image_id"])].add(names[str(annotation["category_id"])])
    return {image: sorted(objects) for image, objects in by_image.items()}


@contextmanager
def _as_instances(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not a whole file of COCO's instances, such as instances_val2014.json: "
            f"{fault}."
        ) from None
