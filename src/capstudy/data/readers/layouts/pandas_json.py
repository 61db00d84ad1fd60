"""A table in JSON by columns, as pandas' `to_json` writes it by default; or its `split` form."""

from typing import Any

from capstudy.data import limits
from capstudy.data.readers.columns import image_column, is_caption_name
from capstudy.data.readers.json_records import descend
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table, table_of_records


class PandasJson(Reader):
    def recognises(self, file: InputFile) -> bool:
        return isinstance(file.json, dict) and _parts(file) is not None

    def read(self, file: InputFile) -> Table:
        parts = _parts(file)
        assert parts is not None
        header, index, rows = parts
        table = table_of_records(file.path, [dict(zip(header, row, strict=False)) for row in rows])
        if table.find("index") or len(index) != len(rows):
            return table
        # An index of 0, 1, 2, ... only numbers the rows, unless the user says otherwise.
        is_id = not image_column(table) and list(map(str, index)) != list(
            map(str, range(len(rows)))
        )
        return table.with_column("index", index).with_defaults(image_id="index" if is_id else None)


def _parts(file: InputFile) -> tuple[list[str], list[Any], list[Any]] | None:
    """Return the header, the index and the rows, or None if the JSON is not a pandas table."""
    document = file.json
    header, columns = list(document), list(document.values())
    kinds = set(map(type, columns))
    if kinds == {list} and {"columns", "data"} <= {*header} <= {"columns", "index", "data"}:
        rows = [row if isinstance(row, list) else [row] for row in document["data"]]
        return list(map(str, document["columns"])), document.get("index", []), rows
    if kinds == {list} and len(set(map(len, columns))) == 1 and file.is_header(header):
        are_records = any(isinstance(column[0], dict) for column in columns if column)
        return None if are_records else (header, [], list(zip(*columns, strict=True)))
    if kinds == {dict} and all(column.keys() & columns[0].keys() for column in columns):
        index = list(dict.fromkeys(key for column in columns for key in column))
        # A chosen path that continues into the index, such as results.rows.text, does not name a
        # column.
        named = descend(document, file.columns.first_caption)[1].count(".") < 2 and any(
            is_caption_name(name, file.columns, file.role) for name in header
        )
        if named or all(map(str.isdecimal, index)):
            limits.check_limit(file.path, len(index) * len(header), limits.CELLS, "cells")
            return header, index, [[column.get(key) for column in columns] for key in index]
    return None
