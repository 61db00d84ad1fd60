"""Reads a table of anything but captions, such as judges' answers."""

from collections.abc import Sequence
from pathlib import Path

from capstudy.data.readers.binary_tables import Parquet, Workbook, parse_workbook
from capstudy.data.readers.delimited import parse_delimited
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.table import Table, UnrecognisedError, header_key, table_of_records
from capstudy.store.atomic import StrPath


def read_rows(path: StrPath, columns: Sequence[str] = ()) -> Table:
    """Read CSV, TSV, JSON records, JSON Lines, Parquet or xlsx.

    `columns` are headers that the table must have. They also tell the header from a title above.
    """
    file = InputFile(path := Path(path))
    wanted = {header_key(name) for name in columns}

    def has_columns(cells: Sequence[str]) -> bool:
        return wanted <= set(map(header_key, cells))

    is_header = has_columns if wanted else None
    table: Table | None
    if Parquet().recognises(file):
        table = Parquet().read(file)
    elif Workbook().recognises(file):
        table = parse_workbook(file.data, path, is_header)
    elif file.json is not None:
        table = table_of_records(path, file.json if isinstance(file.json, list) else [file.json])
    else:
        table = parse_delimited(file.lines, path, is_header)
    if table is None:
        naming = f" that names {', '.join(columns)}" if columns else ""
        raise UnrecognisedError(f"{path} has no header row{naming}; add one")
    if not has_columns(table.header):
        raise UnrecognisedError(f"{path} needs the columns {', '.join(columns)}; add them")
    for name in columns:
        table.index(name)
    return table
