"""Lines of progress in a job's log."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger("capstudy")
Item = TypeVar("Item")
_SECONDS_BETWEEN_LINES = 20


def progress(items: Iterable[Item], total: int, unit: str, later: int = 0) -> Iterator[Item]:
    """Yield the items, logging a line now and then. Lines read better than a bar in a job's log.

    `later` is the number of similar items that the job still has to do after these.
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
