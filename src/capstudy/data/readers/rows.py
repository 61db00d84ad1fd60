"""Reads a table of anything but captions, such as judges' answers."""

from collections.abc import Sequence
from pathlib import Path

from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.table import Table, UnrecognisedError, header_key
from capstudy.store.atomic import StrPath


def read_rows(path: StrPath, columns: Sequence[str] = ()) -> Table:
    """Read CSV, TSV, JSON records, JSON Lines, Parquet or xlsx.

    `columns` are headers that the table must have. They also distinguish the header row from a
    title above it.
    """
    file = InputFile(path := Path(path))
    wanted = {header_key(name) for name in columns}

    def has_columns(cells: Sequence[str]) -> bool:
        return wanted <= set(map(header_key, cells))

    table = file.table_under(has_columns if wanted else None)
    if table is None:
        naming = f" that names {', '.join(columns)}" if columns else ""
        raise UnrecognisedError(f"{path} has no header row{naming}; add one")
    if not has_columns(table.header):
        raise UnrecognisedError(f"{path} needs the columns {', '.join(columns)}; add them")
    for name in columns:
        table.index(name)
    return table
