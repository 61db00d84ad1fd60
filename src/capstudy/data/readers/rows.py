"""Turns any file of records into one table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from capstudy.data.ids import is_image
from capstudy.data.readers import arrow, workbook
from capstudy.data.readers.advice import advice, caption_offers
from capstudy.data.readers.contents import is_sentence, sentence_paths
from capstudy.data.readers.decoding import UnrecognisedError
from capstudy.data.readers.delimited import parse_delimited
from capstudy.data.readers.headers import is_caption_header
from capstudy.data.readers.image_lines import parse_image_lines
from capstudy.data.readers.json_records import Pairs, json_tables, with_images
from capstudy.data.readers.json_text import parse_json
from capstudy.data.readers.layouts import LAYOUTS
from capstudy.data.readers.paths import header_key
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.sidecars import parse_sidecars
from capstudy.data.readers.table import HeaderTest, Table, table_of_records
from capstudy.data.readers.webdataset import is_webdataset, parse_webdataset
from capstudy.store.atomic import StrPath

_MOST_TABLES = 1000


def read_rows(path: StrPath, columns: Sequence[str] = ()) -> Table:
    """Read a table of anything but captions, such as judges' answers.

    `columns` are headers that the table must have. They also distinguish the header row from a
    title above it.
    """
    file, is_header = InputFile(path := Path(path)), partial(_has_all, columns)
    if file.json is None:
        table = _under_header(file, is_header if columns else None)
    else:
        found = (
            t for t in json_tables(file.json, path) if t.kind != "by-id" and is_header(t.header)
        )
        records = file.json if isinstance(file.json, list) else [file.json]
        table = next(found, None) or table_of_records(path, records)
    if table is None:
        naming = f" that names {', '.join(columns)}" if columns else ""
        raise UnrecognisedError(f"{path} has no header row{naming}; add one")
    if not is_header(table.header):
        raise UnrecognisedError(f"{path} needs the columns {', '.join(columns)}; add them")
    return table


def caption_table(file: InputFile) -> Table | None:
    """Return the table that holds a file's captions, or None if the file has no records."""
    if file.path.is_dir():
        return parse_sidecars(file)
    if is_webdataset(file):
        return parse_webdataset(file)
    if file.json is not None:
        table = _in_json(file, file.json)
        if table and table.kind == "by-id":
            # The text is parsed again, because a dictionary hides an id that stands twice.
            table = _in_json(file, parse_json(file.text, file.path, object_pairs_hook=Pairs))
        return table
    by_position = file.columns.first_caption.startswith("column")
    table = _under_header(file, partial(_is_caption_header, file))
    if not table and file.is_text and not by_position:
        table = parse_image_lines(file.lines, file.path, file.columns, file.role)
    if table or not (table := _under_header(file, None)):
        return table
    if not (by_position or any(is_image(name) or is_sentence(name) for name in table.header)):
        return table
    # The first row is no header, so the columns are named by their positions.
    header = [f"column{at}" for at in range(1, len(table.header) + 1)]
    columns = [[name, *cells] for name, cells in zip(table.header, table.columns, strict=True)]
    return replace(table, header=header, columns=columns, numbers=[1, *table.numbers])


def _under_header(file: InputFile, is_header: HeaderTest | None) -> Table | None:
    """Return the rows below the first header that passes the test, or below any header."""
    if file.head.startswith(arrow.MAGIC):
        return arrow.parse_arrow(file.path if file.path.is_file() else file.data, file.path)
    if file.head.startswith(workbook.MAGIC):
        return workbook.parse_workbook(file.data, file.path, is_header)
    return parse_delimited(file.lines, file.path, is_header, file.columns)


def _in_json(file: InputFile, document: object) -> Table | None:
    """Choose among a document's tables: the user's, COCO's, or else the one with captions."""
    if isinstance(document, dict) and _is_one_record(file, document):
        return table_of_records(file.path, [document])
    tables = {t.prefix: t for t in islice(json_tables(document, file.path), _MOST_TABLES)}
    wanted = f"{file.columns.first_caption or file.columns.image_id}."
    found = [table for prefix, table in tables.items() if prefix and wanted.startswith(prefix)]
    found = found or [tables[prefix] for prefix in ["annotations."] if prefix in tables]
    found = found or [t for t in tables.values() if _is_caption_header(file, t.header)]
    if not found:
        # A short table beside a long one holds notes on it, such as a licence.
        found = [table for table in tables.values() if sentence_paths(table)]
        found = [table for table in found if 2 * table.size > max(other.size for other in found)]
    if len(found) > 1:
        offers = {
            p: text for table in found for p, text in caption_offers(table, file.role).items()
        }
        raise UnrecognisedError(
            f"{file.path} holds {len(found)} lists that could be the captions; "
            + (advice(file.role, caption=offers) if offers else "keep only one")
        )
    table = found[0] if found else max(tables.values(), key=lambda table: table.size, default=None)
    if table and table.prefix == "annotations." and "images." in tables:
        return with_images(table, tables["images."], file.columns)
    return table


def _is_one_record(file: InputFile, document: dict[str, object]) -> bool:
    """Whether an object is itself a record, as in JSON Lines with a single line."""
    image = document.get(file.columns.image_id or file.columns.file or "")
    has_text = any(isinstance(value, str | int) for value in document.values())
    return isinstance(image, str | int) or (has_text and _is_caption_header(file, list(document)))


def _is_caption_header(file: InputFile, cells: Sequence[str]) -> bool:
    signatures = ([sign.partition(".")[0] for sign in layout.signs] for layout in LAYOUTS)
    return is_caption_header(cells, file.columns, file.role) or any(
        len(signs) > 1 and _has_all(signs, cells) for signs in signatures
    )


def _has_all(names: Sequence[str], cells: Sequence[str]) -> bool:
    return set(map(header_key, names)) <= set(map(header_key, cells))
