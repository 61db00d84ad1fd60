"""Captions in JSON: COCO's annotations, Karpathy's splits, records, and captions by id."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from capstudy.data.readers.columns import is_caption_header
from capstudy.data.readers.json_text import parse_json
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table, UnrecognisedError, table_of_records
from capstudy.data.settings import ColumnSettings


class Coco(Reader):
    """A list of `annotations`. File names, splits and groups may stand in a list of `images`."""

    def recognises(self, file: InputFile) -> bool:
        return isinstance(file.json, dict) and isinstance(file.json.get("annotations"), list)

    def read(self, file: InputFile) -> Table:
        annotations = table_of_records(file.path, file.json["annotations"])
        if not annotations.find("image_id"):
            return annotations
        images = table_of_records(file.path, _record_lists(file.json).get("images", []))
        header, extras = list(annotations.header), []
        for name in ("file_name", "split", "group"):
            if images.find("id") and images.find(name) and not annotations.find(name):
                header.append(name)
                extras.append(images.texts(name))
        if not extras:
            return annotations
        about = dict(zip(images.texts("id"), zip(*extras, strict=True), strict=True))
        blank = ("",) * len(extras)
        rows = [
            (*row, *about.get(image, blank))
            for row, image in zip(annotations.rows, annotations.texts("image_id"), strict=True)
        ]
        return replace(annotations, header=header, rows=rows)


class Karpathy(Reader):
    """`imgid` only counts the images of this file, so the id is `cocoid` or the file's name."""

    def recognises(self, file: InputFile) -> bool:
        images = isinstance(file.json, dict) and _record_lists(file.json).get("images")
        return bool(images and "sentences" in images[0])

    def read(self, file: InputFile) -> Table:
        images = file.json["images"]
        table = table_of_records(file.path, images)
        if not table.find("filepath"):
            return table
        folders, names = table.texts("filepath"), table.texts("filename")
        rows = [
            (*row, image.get("cocoid", name), f"{folder}/{name}" if folder else name)
            for row, image, folder, name in zip(table.rows, images, folders, names, strict=True)
        ]
        header = ["" if name in ("cocoid", "filename") else name for name in table.header]
        return replace(table, header=[*header, "cocoid", "filename"], rows=rows)


class Json(Reader):
    """Records, in a list, a line each or under one key; or else `{id: captions}`."""

    def recognises(self, file: InputFile) -> bool:
        return file.json is not None

    def read(self, file: InputFile) -> Table:
        path, document = file.path, file.json
        if isinstance(document, list):
            return table_of_records(path, document)
        lists = _record_lists(document)
        records, *others = lists.values() or [[document]]
        if not others and is_caption_header(list(records[0]), ColumnSettings()):
            return table_of_records(path, records)
        if "images" in lists or not all(isinstance(v, str | list) for v in document.values()):
            raise UnrecognisedError(
                f"{path} holds no captions in a known form; "
                'give COCO annotations, Karpathy JSON or [{"image_id": 1, "caption": "..."}]'
            )
        # The text is parsed again, because a dictionary hides an id that occurs twice.
        pairs = parse_json(file.text, path, object_pairs_hook=_Pairs).pairs
        return Table(path, ["image_id", "caption"], pairs, range(1, len(pairs) + 1), "entry")


class _Pairs(dict[str, Any]):
    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _record_lists(document: Mapping[str, Any]) -> dict[str, list[Any]]:
    return {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
