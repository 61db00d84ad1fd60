"""Any other table: CSV, TSV, xlsx, Parquet, JSON records or JSON Lines."""

import re
from dataclasses import replace

from capstudy.data.readers.fields import NoColumnError, its_columns
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table
from capstudy.errors import InputError


class PlainTable(Reader):
    """Finds columns by their headers. Without a header row they are column1, column2 and so on."""

    def read(self, file: InputFile) -> Table:
        if file.table is not None:
            return file.table
        by_position = re.match(r"column\d", file.columns.first_caption)
        try:
            table = file.table_under(None)
        except InputError:
            if by_position:
                raise
            table = None
        if table is None or not by_position:
            wanted = file.columns.image_id or "image", file.columns.first_caption or "caption"
            found = f" ({its_columns(table)})" if table else ""
            raise NoColumnError(
                f"{file.path} has no columns '{wanted[0]}' and '{wanted[1]}'{found}; give it a "
                f"header row with those names, or set image_id and caption in {file.role.place}"
            )
        header = [f"column{at + 1}" for at in range(len(table.header))]
        rows, numbers = [table.header, *table.rows], [1, *table.numbers]
        table = replace(table, header=header, rows=rows, numbers=numbers)
        return table.with_defaults(image_id="column1")
