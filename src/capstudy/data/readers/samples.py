"""Samples whose files share a name: an image, its caption as .txt, and perhaps a .json."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from capstudy.data.readers.advice import advice
from capstudy.data.readers.decoding import decode
from capstudy.data.readers.json_text import parse_json
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.table import Table, table_of_records
from capstudy.errors import InputError

TEXT_SUFFIXES = ("txt", "caption")


def sample_field(suffix: str, data: bytes, path: Path) -> dict[str, Any]:
    """What a .txt or a .json file adds to its sample's record."""
    text = decode(data, path)
    if suffix == "json":
        return {"json": parse_json(text, path)}
    return {"txt": text, "lines": [line for line in text.split("\n") if line.strip()]}


def table_of_samples(file: InputFile, samples: Mapping[str, dict[str, Any]], kind: str) -> Table:
    """Return a table of the samples, with the columns `txt`, `lines` and `json`.

    `lines` holds the lines of `txt` as a list of captions.
    """
    table = replace(table_of_records(file.path, list(samples.values())), kind=kind)
    if file.columns.captions or not table.find("txt"):
        return table
    for name, sample in samples.items():
        if sample.get("lines", [])[1:]:
            offers = {"txt": sample["txt"], "lines": sample["lines"][0]}
            raise InputError(
                f"{file.path}: the text of {name} has several lines, which could be one caption "
                f"or a caption each; {advice(file.role, caption=offers)}"
            )
    return replace(table, defaults={"caption": "txt"})
