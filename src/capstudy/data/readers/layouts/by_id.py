"""JSON that maps each image to its captions, or to a record of them."""

import re
from dataclasses import replace
from typing import Any

from capstudy.data.readers.columns import FILES, IDS, first_column
from capstudy.data.readers.json_records import descend, record_lists
from capstudy.data.readers.json_text import parse_json
from capstudy.data.readers.reader import InputFile, Reader
from capstudy.data.readers.table import Table, UnrecognisedError, table_of_records

_LANGUAGE = re.compile(r"[a-z]{2}([-_][A-Za-z]{2,4})?")


class ById(Reader):
    """Gives a table with the columns `key` and `value`, or `key` and the fields of the records."""

    def recognises(self, file: InputFile) -> bool:
        return isinstance(file.json, dict) and file.table is None

    def read(self, file: InputFile) -> Table:
        # The text is parsed again, because a dictionary hides an id that occurs twice.
        document = parse_json(file.text, file.path, object_pairs_hook=_Pairs)
        mapping, prefix = descend(document, file.columns.first_caption)
        pairs = getattr(mapping, "pairs", [])
        kinds = {type(value) for _, value in pairs} - {type(None)}
        if kinds == {_Pairs}:
            table = table_of_records(file.path, [record or {} for _, record in pairs])
            if len(table.header) == 1 and _LANGUAGE.fullmatch(table.header[0]):
                table = table.with_defaults(caption=table.header[0])
            image_id = None if first_column(table, *IDS, *FILES) else "key"
            table = table.with_column("key", (key for key, _ in pairs))
            return replace(table, prefix=prefix).with_defaults(image_id=image_id)
        if "images" in record_lists(document) or not kinds <= {str, list} or not kinds:
            raise UnrecognisedError(
                f'{file.path} holds no captions in a known form; give [{{"image_id": 1, "caption": '
                f'"..."}}], or the path to them, as {file.role.option("caption", "KEY.FIELD")}'
            )
        name = prefix.rstrip(".") or "value"
        table = Table(file.path, ["key", name], pairs, range(1, len(pairs) + 1), "entry")
        return table.with_defaults(image_id="key", caption=name)


class _Pairs(dict[str, Any]):
    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs
