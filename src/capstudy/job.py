"""What every job of the graph shares: a log, progress lines, and errors without a traceback."""

import gc
import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from capstudy.errors import InputError
from capstudy.memory import peak_mb

log = logging.getLogger("capstudy")
Item = TypeVar("Item")
_SECONDS_BETWEEN_LINES = 20


@contextmanager
def job(log_file: str) -> Iterator[None]:
    """Log to `log_file` and the terminal. An `InputError` ends the process with its message."""
    to_file = logging.FileHandler(log_file, encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    label = Path(log_file).stem.replace("%", "%%")
    to_terminal.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
    log.handlers = [to_file, to_terminal]
    log.setLevel(logging.INFO)
    log.propagate = False
    # The collector would walk all that torch's import made, again and again, and once more at exit.
    gc.freeze()
    started = time.monotonic()
    try:
        yield
    except InputError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("The job failed.")
        sys.exit(1)
    log.removeHandler(to_terminal)
    log.info("Finished in %.1f s, with at most %.0f MB.", time.monotonic() - started, peak_mb())


def progress(items: Iterable[Item], total: int, unit: str, later: int = 0) -> Iterator[Item]:
    """Yield the items, logging a line now and then. Lines read better than a bar in a job's log.

    `later` is the number of like items that the job has still to do after these.
    """
    started = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - reported >= _SECONDS_BETWEEN_LINES:
            left = (now - started) / done * (total + later - done)
            log.info("%s: %d of %d, about %s left", unit, done, total, duration(left))
            reported = now


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
