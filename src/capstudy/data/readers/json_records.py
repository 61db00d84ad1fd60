"""Finds the records of a JSON document: the whole of it, or a list under one of its keys."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from capstudy.data.readers.table import HeaderTest, Table, table_of_records, table_of_rows
from capstudy.data.settings import ColumnSettings


def json_table(
    document: Any, path: Path, is_header: HeaderTest | None, chosen: ColumnSettings
) -> Table | None:
    if isinstance(document, list):
        if document and all(isinstance(row, list) for row in document):
            header = [f"column{at + 1}" for at in range(max(map(len, document)))]
            return table_of_rows(path, header, enumerate(document, 1), "entry")
        return table_of_records(path, document)
    image = document.get(chosen.image_id or chosen.file)
    if is_header is None or isinstance(image, str | int):
        return table_of_records(path, [document])
    records, prefix = descend(document, chosen.first_caption or chosen.image_id or "")
    if prefix and is_record_list(records):
        return replace(table_of_records(path, records), prefix=prefix)
    fitting = [listed for listed in record_lists(document).values() if is_header(list(listed[0]))]
    if len(fitting) == 1:
        return table_of_records(path, fitting[0])
    return table_of_records(path, [document]) if is_header(list(document)) else None


def descend(document: Any, path: str) -> tuple[Any, str]:
    """Follow a dotted path for as long as it names keys. Returns the value and the path so far."""
    followed = ""
    for key in path.split("."):
        if not isinstance(document, dict) or key not in document:
            break
        document, followed = document[key], f"{followed}{key}."
    return document, followed


def is_record_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def record_lists(document: Mapping[str, Any]) -> dict[str, list[Any]]:
    return {key: value for key, value in document.items() if is_record_list(value)}
