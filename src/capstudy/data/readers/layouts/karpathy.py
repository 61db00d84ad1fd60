"""Karpathy's splits: a list of `images`, each with its `sentences`."""

from dataclasses import replace

from capstudy.data.readers.json_records import record_lists
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table, table_of_records


class Karpathy(Reader):
    """Reads Karpathy's JSON, with `cocoid` or the file's name as the image's id.

    `imgid` is not used, because it only numbers the images of this one file.
    """

    def recognises(self, file: InputFile) -> bool:
        images = isinstance(file.json, dict) and record_lists(file.json).get("images")
        return bool(images and "sentences" in images[0])

    def read(self, file: InputFile) -> Table:
        images = file.json["images"]
        table = replace(table_of_records(file.path, images), prefix="images.")
        if not table.find("filepath"):
            return table
        folders, names = table.texts("filepath"), table.texts("filename")
        rows = [
            (*row, image.get("cocoid", name), f"{folder}/{name}" if folder else name)
            for row, image, folder, name in zip(table.rows, images, folders, names, strict=True)
        ]
        header = ["" if name in ("cocoid", "filename") else name for name in table.header]
        return replace(table, header=[*header, "cocoid", "filename"], rows=rows)
