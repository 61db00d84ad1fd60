"""One look at each photograph when a study is planned: its condition, and a thumbnail."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd

from capstudy.data.photographs import Photograph, glance
from capstudy.store.damage import read_cache
from capstudy.store.format import Format
from capstudy.store.progress import progress
from capstudy.store.tables import read_table, write_table

# digest (of the file), and the fields of `Glance`.
SURVEY = Format("survey", 1)
_COLUMNS = ["digest", "condition", "thumbnail"]


def survey(files: Mapping[str, Path], cache: Path | None = None) -> pd.DataFrame:
    """Return each file's condition and thumbnail, in a table that is indexed by digest.

    `files` are given by digest too. With a cache, a photograph is decoded only once, even if the
    call is interrupted.
    """
    known = read_cache(cache, lambda path: read_table(path, SURVEY)) if cache else None
    rows = {} if known is None else {row[0]: row for row in known.itertuples(index=False)}
    new = [Photograph.planned(file, digest) for digest, file in files.items() if digest not in rows]
    pool = ThreadPoolExecutor()
    try:
        glances = progress(pool.map(glance, new), len(new), "Looking for copies, photographs")
        for photograph, seen in zip(new, glances, strict=True):
            rows[photograph.digest] = (photograph.digest, *seen)
    finally:
        pool.shutdown(cancel_futures=True)
        if cache and new:
            with suppress(OSError):
                write_table(cache, pd.DataFrame(rows.values(), columns=_COLUMNS), SURVEY)
    return pd.DataFrame([rows[digest] for digest in files], columns=_COLUMNS).set_index("digest")
