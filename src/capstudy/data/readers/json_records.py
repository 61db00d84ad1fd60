"""Finds the tables in a JSON document, at any depth."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from capstudy.data.folders import split_named
from capstudy.data.ids import is_image
from capstudy.data.readers.contents import is_sentence
from capstudy.data.readers.headers import FILES, IDS, IMAGES, any_of, is_caption_name
from capstudy.data.readers.paths import as_step, leaves
from capstudy.data.readers.table import Table, cell_text, table_of_records, table_of_rows
from capstudy.data.settings import ColumnSettings


class Pairs(dict[str, Any]):
    """A JSON object that remembers every one of its pairs, even if a key stands twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def json_tables(node: Any, path: Path, prefix: str = "") -> Iterator[Table]:
    """Yield the table that a list or an object is, or else the tables that lie within it."""
    if isinstance(node, list) and node:
        yield from _in_list(node, path, prefix)
    elif isinstance(node, dict) and node:
        table = _of_splits(node, path) or _of_columns(node, path) or _of_mapping(node, path)
        if table:
            # Only at the top of a file is a mapping of texts sure to hold captions.
            defaults = {
                p: name for p, name in table.defaults.items() if p != "caption" or not prefix
            }
            yield replace(table, prefix=prefix, defaults=defaults)
            return
        for key, value in node.items():
            yield from json_tables(value, path, f"{prefix}{as_step(key)}.")


def _in_list(items: list[Any], path: Path, prefix: str) -> Iterator[Table]:
    if all(map(_is_record_list, items)):
        items = list(chain.from_iterable(items))
    if all(isinstance(item, list) for item in items):
        yield replace(table_of_rows(path, [], enumerate(items, 1), "entry"), prefix=prefix)
    elif not isinstance(items[0], dict) and prefix:
        return
    elif len(items) > 1 and _are_single_pairs(items):
        pairs = [pair for item in items for pair in item.items()]
        yield replace(_by_id(pairs, path), prefix=prefix)
    else:
        table = table_of_records(path, items, prefix)
        # Records that name no image themselves may each hold a batch of records that do.
        batches = [
            (key, [record for item in items for record in leaves(item.get(key))])
            for key, value in items[0].items()
            if _is_record_list(value) and any_of(value[0], IDS + FILES)
        ]
        if len(batches) == 1 and not table.find(*IDS, *FILES):
            table = table_of_records(path, batches[0][1], f"{prefix}{as_step(batches[0][0])}.")
        yield table
        if len(items) == 1 and not table.find(*IMAGES):
            yield from json_tables(items[0], path, prefix)


def _are_single_pairs(items: list[Any]) -> bool:
    are_single = all(isinstance(item, dict) and len(item) == 1 for item in items)
    return are_single and 2 * len(set(chain.from_iterable(items))) > len(items)


def _of_splits(node: Mapping[str, Any], path: Path) -> Table | None:
    """Join the tables under keys such as `train`, `val` and `test`, and add the column `split`."""
    found = {key: list(json_tables(node[key], path)) for key in node if split_named(key)}
    # A list's own table comes first. An object with several tables is left for the user to choose
    # among, so that no split is lost without a word.
    tables = {key: within[0] for key, within in found.items() if within}
    is_unclear = any(found[key][1:] and not isinstance(node[key], list) for key in tables)
    if not tables or is_unclear or any(table.size == 0 for table in tables.values()):
        return None
    records = [
        {"split": key} | dict(zip(table.header, row, strict=True))
        for key, table in tables.items()
        for row in zip(*table.columns, strict=True)
    ]
    first = next(iter(tables.values()))
    return replace(table_of_records(path, records), kind=first.kind, defaults=first.defaults)


def _of_columns(node: Mapping[str, Any], path: Path) -> Table | None:
    """Return the table if the object has a key for each column, as pandas' `to_json` writes it."""
    header, values = list(node), list(node.values())
    kinds, index = set(map(type, values)), list[Any]()
    is_named = any(is_caption_name(name, ColumnSettings()) for name in header[:100])
    rows: Iterable[Sequence[Any]]
    if kinds == {list} and {"columns", "data"} <= {*header} <= {"columns", "index", "data"}:
        header, index = list(map(str, node["columns"])), node.get("index", [])
        rows = [row if isinstance(row, list) else [row] for row in node["data"]]
    elif (
        kinds == {list}
        and len(set(map(len, values))) == 1
        and not any(map(_is_record_list, values))
    ):
        are_sentences = {is_sentence(value[0]) for value in values[:100] if value}
        if not (
            len(header) > 1 and (is_named or (len(are_sentences) > 1 and not _are_ids(header)))
        ):
            return None
        rows = zip(*values, strict=True)
    elif kinds <= {dict, Pairs} and all(value.keys() & values[0].keys() for value in values):
        is_index = _are_ids(values[0]) and (not _are_ids(header) or len(values[0]) > len(header))
        if not (is_named or (is_index and header[1:])) or any(
            map(_is_record_list, values[0].values())
        ):
            return None
        index = list(dict.fromkeys(chain.from_iterable(values)))
        rows = ([value.get(key) for value in values] for key in index)
    else:
        return None
    table = table_of_records(path, [dict(zip(header, row, strict=False)) for row in rows])
    if table.find("index") or len(index) != table.size:
        return replace(table, kind="pandas")
    # An index of 0, 1, 2, ... only numbers the rows, unless the user says otherwise.
    is_id = not table.find(*IMAGES) and list(map(str, index)) != list(map(str, range(table.size)))
    defaults = {"image_id": "index"} if is_id else {}
    return replace(table.with_column("index", index), kind="pandas", defaults=defaults)


def _of_mapping(node: Mapping[str, Any], path: Path) -> Table | None:
    """Return the table if the object maps each image to its captions, or to records of them."""
    values = [
        value for value in islice(node.values(), 1000) if value is not None and value == value
    ]
    records = [value[0] if _is_record_list(value) else value for value in values if value != []]
    pairs = getattr(node, "pairs", None) or list(node.items())
    if not any(isinstance(record, dict) for record in records):
        are_texts = [isinstance(value, str | list) for value in values]
        is_mapping = any(are_texts) and (all(are_texts) or _are_ids(node))
        return _by_id(pairs, path) if is_mapping else None
    if not all(isinstance(record, dict) for record in records):
        return None
    if len(node) == 1:
        return _by_id(pairs, path) if (key := pairs[0][0]).isdecimal() or is_image(key) else None
    if not all(record.keys() & records[0].keys() for record in records[1:]) or "images" in node:
        return None
    if not (isinstance(values[0], list) and any_of(records[0], IDS + FILES)):
        return _by_id(pairs, path)
    # Lists of records that name their own images are parts of one table, unless they name the same
    # images, as the results of several systems do.
    name = next(key for key in records[0] if any_of([key], IDS + FILES))
    lists = [value for _, value in pairs if _is_record_list(value)]
    table = table_of_records(path, list(chain.from_iterable(lists)))
    count = sum(len({cell_text(record.get(name)) for record in listed}) for listed in lists)
    return table if count == len(set(table.texts(name))) else None


def _by_id(pairs: Sequence[tuple[str, Any]], path: Path) -> Table:
    """Return a table with the columns `key` and `value`, or `key` and the fields of the records."""
    keys, values = zip(*pairs, strict=True)
    if all(isinstance(value, dict) or not cell_text(value) for value in values):
        table = table_of_records(
            path, [value if isinstance(value, dict) else {} for value in values]
        )
        defaults = {} if table.find(*IDS, *FILES) else {"image_id": "key"}
    else:
        table = Table(path, ["value"], [values], range(1, len(keys) + 1), "entry")
        defaults = {"image_id": "key", "caption": "value"}
    return replace(table.with_column("key", keys), kind="by-id", defaults=defaults)


def with_images(annotations: Table, images: Table, chosen: ColumnSettings) -> Table:
    """Add to COCO's annotations what its list of `images` says of each one's image."""
    if not (annotations.find("image_id") and images.find("id")):
        return annotations
    owners, ids = annotations.texts("image_id"), images.texts("id")
    wanted = (
        "file_name",
        "split",
        "group",
        chosen.image_id,
        chosen.file,
        chosen.split,
        chosen.group,
    )
    for name in filter(None, wanted):
        if images.has(name) and not annotations.find(name):
            of_image = dict(zip(ids, images.cells(name), strict=True))
            annotations = annotations.with_column(name, map(of_image.get, owners))
    return annotations


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _are_ids(keys: Any) -> bool:
    """Whether keys look like the ids or the file names of images, and not like headers."""
    first = list(islice(keys, 50))
    return bool(first) and all(is_image(key) or any(map(str.isdigit, key)) for key in first)
