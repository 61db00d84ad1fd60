"""COCO's test server: the archive that it takes, and its scores as the user saved them."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from capstudy.data.readers.paths import header_key
from capstudy.data.readers.rows import read_rows
from capstudy.data.readers.table import cell_text
from capstudy.data.results import results_text
from capstudy.errors import InputError, first_few
from capstudy.metrics.catalogue import STANDARD_KEYS
from capstudy.store.atomic import StrPath, atomic
from capstudy.store.format import Format
from capstudy.store.paths import SUBMISSIONS

# The record has `file`, and `figures` as {c5 or c40: {metric: score}}. It is empty until the user
# has saved the server's scores.
SERVER_SCORES = Format("returned-figures", 1)
_NUMBER = re.compile(r"\d{1,3}([.,]\d+)?([eE][+-]?\d\d?)?")
_HEADERS = {header_key(key): key for key in STANDARD_KEYS} | {"cider": "cider_d"}


def write_submission(
    path: StrPath,
    name: str,
    captions: Mapping[str, Mapping[str, str]],
    wanted: Mapping[str, Collection[str]],
) -> None:
    """Write the zip archive that the server takes.

    `captions` and the `wanted` image ids are both keyed by part: val2014 and test2014.
    """
    for part, images in wanted.items():
        written = {image for image, caption in captions[part].items() if caption.strip()}
        if faulty := sorted(written ^ set(images)):
            raise InputError(
                f"{part}: the server wants one caption for each image, and no others. See "
                f"{first_few(faulty)}."
            )
    with atomic(path) as temporary, ZipFile(temporary, "w") as archive:
        for part in wanted:
            # A ZipInfo has a fixed date, whereas a bare name would be given the present time.
            member = ZipInfo(f"captions_{part}_{name}_results.json")
            archive.writestr(member, results_text(captions[part]), ZIP_DEFLATED)


def server_score_files(study: str) -> list[Path]:
    return sorted((SUBMISSIONS / study).glob("scores.*"))


def server_scores(study: str) -> dict[str, object]:
    if len(files := server_score_files(study)) > 1:
        raise InputError(f"{files[0].parent} has several files of scores; keep one.")
    return {"file": str(files[0]), "figures": read_figures(files[0])} if files else {}


def read_figures(path: Path) -> dict[str, dict[str, float]]:
    """Read the server's scores for c5 and c40, in points.

    The server gives fractions, which are multiplied by 100. If any score other than CIDEr is above
    1, the file is taken to be in points already.
    """
    given = read_rows(path, ["references"])
    columns = {
        _HEADERS[key]: n for n, key in enumerate(map(header_key, given.header)) if key in _HEADERS
    }
    figures: dict[str, dict[str, float]] = {}
    for row, name in enumerate(map(str.lower, given.texts("references"))):
        if name not in ("c5", "c40") or name in figures:
            raise InputError(
                f"{given.place(row)}: expected one row for c5 and one for c40, not {name!r:.20}."
            )
        cells = {key: cell_text(given.columns[column][row]) for key, column in columns.items()}
        if faulty := [text for text in cells.values() if text and not _NUMBER.fullmatch(text)]:
            raise InputError(f"{given.place(row)}: {faulty[0]!r:.20} is not a score.")
        figures[name] = {key: float(text.replace(",", ".")) for key, text in cells.items() if text}
    bounded = [
        score for scores in figures.values() for key, score in scores.items() if key != "cider_d"
    ]
    if not bounded:
        raise InputError(f"{path} has no scores under headers such as Bleu_4 or METEOR.")
    factor = 1 if max(bounded) > 1 else 100
    return {
        name: {key: factor * score for key, score in scores.items()}
        for name, scores in figures.items()
    }
