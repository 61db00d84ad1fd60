"""One-line errors for stored files that cannot be read, with the file's name and the remedy."""

import json
import logging
import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from capstudy.errors import InputError
from capstudy.store.atomic import StrPath
from capstudy.store.paths import DATA_FOLDER, FEATURES_FOLDER, JUDGMENTS, RESULTS

log = logging.getLogger(__name__)
Content = TypeVar("Content")
_SHARED = {DATA_FOLDER.name, FEATURES_FOLDER.name}
_ENDINGS = {".png": (b"IEND\xaeB`\x82",), ".pdf": (b"%%EOF", b"%%EOF\n"), ".jpg": (b"\xff\xd9",)}
_CAPTIONS = re.compile(r"(.*)/(captions|references|rerank/ceiling|submission/[^/]+)/[^/]+\.json")


def damaged(path: StrPath, reason: str = "") -> InputError:
    """The error for a damaged file. `reason` is a clause, such as "it is empty"."""
    because = f": {reason}" if reason else ""
    return InputError(f"{path} is damaged{because}. {_remedy(path, present=True)}")


def missing(path: StrPath) -> InputError:
    return InputError(f"{path} is missing. {_remedy(path, present=False)}")


@contextmanager
def reading(path: StrPath, *errors: type[Exception]) -> Iterator[None]:
    """Report a parser's errors in the block as damage. `errors` are the parser's own classes."""
    faults: tuple[type[Exception], ...]
    faults = (OSError, ValueError, LookupError, TypeError, AttributeError, *errors)
    try:
        yield
    except FileNotFoundError:
        raise missing(path) from None
    except faults as error:
        # An error with a number comes from the operating system, so the file itself may be sound.
        # Parsers set no error number.
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{path} cannot be read: {os.strerror(error.errno)}.") from None
        reason = "it is cut short or malformed" if Path(path).stat().st_size else "it is empty"
        raise damaged(path, reason) from None


def read_cache(path: Path, read: Callable[[Path], Content]) -> Content | None:
    """Read a file that the caller can make again. Returns None if it is absent or damaged."""
    try:
        return read(path) if path.exists() else None
    except InputError:
        log.warning("%s cannot be read, so it is made again.", path)
        return None


def check_ending(path: Path) -> None:
    """Check by its last bytes that a picture, or a text of whole lines, is complete."""
    endings = _ENDINGS.get(path.suffix, (b"\n",))
    with reading(path), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(endings[-1])))
        if not file.read().endswith(endings):
            raise ValueError("The file ends early.")


def check_stored_captions(path: Path) -> None:
    """Check captions that a study wrote. A user's own file is left to the reader of its layout."""
    stored = _CAPTIONS.fullmatch(path.absolute().as_posix())
    if stored and Path(stored[1], "plan.json").exists() and path.is_file():
        with reading(path):
            json.loads(path.read_bytes())


def _remedy(path: StrPath, present: bool) -> str:
    whole, here = Path(path).absolute(), Path.cwd()
    parts = (whole.relative_to(here) if whole.is_relative_to(here) else whole).parts
    if JUDGMENTS.name in parts and parts[:1] != RESULTS.parts:
        return "It cannot be rebuilt; restore it from a backup."
    if shared := [place for place, name in enumerate(parts) if name in _SHARED]:
        # The tables of a snapshot of the data are written together.
        if parts[shared[-1]] == DATA_FOLDER.name and whole.suffix != ".json":
            return f"Delete the folder {Path(*parts[: shared[-1] + 2])} and run the study again."
        return "Delete it and run the study again." if present else "Run the study again."
    tops = [place for place, name in enumerate(parts[:-2]) if name == RESULTS.name]
    if not tops:
        return "Copy it again, or rebuild it where it was made."
    top = tops[-1] if tops[0] else 0
    study, file = parts[top + 1], Path(*parts[top:])
    match parts[top + 2 :]:
        case ("plan.json",):
            return "Delete it and run the study again, with data=PATH if you ever gave that."
        case ("graph.json",):
            return "Run the study again."
        case ("runs", _):
            return "It records an earlier run and cannot be rebuilt; restore it, or delete it."
        # A job writes each of these folders as a whole, and then the file that stands for the
        # folder. So the remedy rebuilds that file.
        case ("report", "files", *_):
            file, present = Path(*parts[top : top + 3], "index.html"), True
        case ("models", _, _, "files", *_):
            file, present = Path(*parts[top : top + 5], "model.json"), True
    commands = [["cd", str(Path(*parts[:top]))]] if top else []
    commands += [["rm", str(file)]] if present else []
    commands += [["snakemake", str(file), "--cores", "2", "--config", f"studies={study}"]]
    return f"Rebuild it: {' && '.join(map(shlex.join, commands))}"
