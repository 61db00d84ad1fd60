"""COCO's annotations. VizWiz, STAIR and nocaps have this layout too."""

from dataclasses import replace

from capstudy.data.readers.json_records import record_lists
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table, table_of_records


class Coco(Reader):
    """Reads a list of `annotations`, and any file names, splits and groups under `images`."""

    def recognises(self, file: InputFile) -> bool:
        return isinstance(file.json, dict) and isinstance(file.json.get("annotations"), list)

    def read(self, file: InputFile) -> Table:
        table = replace(
            table_of_records(file.path, file.json["annotations"]), prefix="annotations."
        )
        images = table_of_records(file.path, record_lists(file.json).get("images", []))
        if not (table.find("image_id") and images.find("id")):
            return table
        chosen = file.columns
        wanted = ("file_name", "split", "group", chosen.image_id, chosen.file, chosen.split)
        header, extras = list(table.header), []
        for name in dict.fromkeys(filter(None, (*wanted, chosen.group))):
            if images.find(image_field := name.removeprefix("images.")) and not table.find(name):
                header.append(name)
                extras.append(images.texts(image_field))
        if not extras:
            return table
        about = dict(zip(images.texts("id"), zip(*extras, strict=True), strict=True))
        blank = ("",) * len(extras)
        rows = [
            (*row, *about.get(image, blank))
            for row, image in zip(table.rows, table.texts("image_id"), strict=True)
        ]
        return replace(table, header=header, rows=rows)
