"""Small results and settings, as JSON."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from capstudy.store.atomic import StrPath, write_text
from capstudy.store.damage import reading
from capstudy.store.format import Format


def write_record(
    path: StrPath, record: Mapping[str, Any], kind: Format, *, overwrite: bool = True
) -> None:
    text = json.dumps({**kind.stamp, **record}, indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n", overwrite=overwrite)


def read_record(path: StrPath, kind: Format) -> dict[str, Any]:
    with reading(path):
        record = json.loads(Path(path).read_text(encoding="utf-8"))
        kind.check(path, record)
    return {key: value for key, value in record.items() if key not in kind.stamp}
