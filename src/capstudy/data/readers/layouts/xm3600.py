"""Crossmodal-3600: a line for each image, with a record of captions under each language."""

from capstudy.data.readers.columns import image_column
from capstudy.data.readers.reader import InputFile, TableReader
from capstudy.data.readers.table import Table


class Xm3600(TableReader):
    """Reads the captions at a path such as `de.caption`.

    If the file has several languages, the user must choose one.
    """

    signatures = (("image/key",),)

    def arrange(self, table: Table, file: InputFile) -> Table:
        return table if image_column(table) else table.with_defaults(image_id="image/key")
