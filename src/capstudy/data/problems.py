"""Faults in a data set that need not stop a study, but that its owner should know of."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from capstudy.data.readers.decoding import storable
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

MISSING_IMAGE = "missing photograph"
NO_CAPTION = "photograph with no caption"
EMPTY_CAPTION = "empty caption"
ONLY_EMPTY_CAPTIONS = "image with only empty captions"
NO_SPLIT = "image with no split"
UNKNOWN_ID = "listed image not in the data"
NOT_SHARED = "image that a results file lacks"
DAMAGED = "damaged photograph"
SHARED_IMAGE = "same photograph in different splits"
SHARED_GROUP = "group in different splits"


class Problem(NamedTuple):
    kind: str
    item: str
    detail: str


def problems_of(kind: str, details: Mapping[str, str]) -> list[Problem]:
    return [Problem(kind, storable(item), storable(details[item])) for item in sorted(details)]


def warn_of(problems: list[Problem]) -> None:
    """Log one warning for each kind of problem."""
    for kind in dict.fromkeys(problem.kind for problem in problems):
        found = [problem for problem in problems if problem.kind == kind]
        items = first_few((f"{problem.item} ({problem.detail})" for problem in found), 3)
        log.warning("%s (%d): %s", kind, len(found), items)


def refuse_many(strays: list[str], total: int, complaint: str, remedy: str) -> None:
    """Raise an error if there are more strays than 1% of the total, a limit kept from 3 to 100."""
    if len(strays) > min(100, max(3, total // 100)):
        raise InputError(
            f"{complaint} ({len(strays):,} of {total:,}): {first_few(sorted(strays))}\n"
            f"{remedy}, or set `allow_missing: true` under `data` to go on without them"
        )
