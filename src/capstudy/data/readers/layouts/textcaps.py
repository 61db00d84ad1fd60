"""TextCaps: a record for each caption, with all the image's captions in `reference_strs`."""

from dataclasses import replace

from capstudy.data.readers.columns import is_caption_name
from capstudy.data.readers.reader import InputFile, TableReader
from capstudy.data.readers.table import Table
from capstudy.data.settings import ColumnSettings


class TextCaps(TableReader):
    signatures = (("image_id", "reference_strs"), ("image_id", "caption_str"))

    def arrange(self, table: Table, file: InputFile) -> Table:
        if any(is_caption_name(name, ColumnSettings(), file.role) for name in table.header):
            return table
        table = replace(table, prefix="data.")
        usual = ["caption_str", "reference_strs"][:: 1 if file.role.is_results else -1]
        column = file.columns.first_caption or next(filter(table.find, usual))
        if column.removeprefix("data.") in ("reference_strs", "reference_tokens"):
            once = {image: row for row, image in enumerate(table.texts("image_id"))}.values()
            rows, numbers = [table.rows[at] for at in once], [table.numbers[at] for at in once]
            table = replace(table, rows=rows, numbers=numbers)
        return table.with_defaults(caption=column)
