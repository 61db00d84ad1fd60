"""The GPUs of a run: a card for each job on a workstation, and jobs that a card cannot hold."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import cycle, takewhile
from pathlib import Path
from typing import Any

from capstudy.errors import InputError
from capstudy.store.atomic import write_text
from capstudy.store.fingerprint import fingerprint
from capstudy.study.run import frozen_folder

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_PAUSE_SECONDS = 0.2


def local_cards() -> list[str]:
    """List this machine's GPUs that the run may use, without importing torch."""
    if _VISIBLE in os.environ:
        # CUDA ignores everything from the first entry that names no card, such as -1.
        entries = map(str.strip, os.environ[_VISIBLE].split(","))
        return list(
            takewhile(lambda card: card.isdecimal() or card[:4] in ("GPU-", "MIG-"), entries)
        )
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=60)
    return [] if answer.returncode else answer.stdout.split()


def offer_cards(cards: list[str]) -> None:
    """Make a file for each card, which a job locks while it has that card."""
    for card in cards:
        write_text(frozen_folder() / "cards" / card, "")


@contextmanager
def leased_card() -> Iterator[None]:
    """Wait for one of the cards on offer, and let CUDA see only that one. There may be none."""
    for file in cycle(sorted((frozen_folder() / "cards").glob("*"))):
        with file.open("r+") as lease:
            try:
                fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(_PAUSE_SECONDS)
                continue
            os.environ[_VISIBLE] = file.name
            yield
            return
    yield


def has_overflowed(wildcards: Mapping[str, str], rule: str = "*") -> bool:
    """Whether a job with these wildcards has run out of a card's memory during this run."""
    with suppress(InputError):
        marker = _overflow_marker(wildcards, rule)
        return any(marker.parent.glob(marker.name))
    return False


def _overflow_marker(wildcards: Mapping[str, str], rule: str) -> Path:
    return frozen_folder() / "overflows" / f"{fingerprint(sorted(wildcards.items()))}.{rule}"


@contextmanager
def naming_overflow(snakemake: Any, to_lower: str) -> Iterator[None]:
    """Say what to lower if the card's memory runs out. A retry then fails at once, in those words.

    `to_lower` names the job's settings that its memory grows with, and may hold its wildcards.
    """
    wildcards = dict(snakemake.wildcards.items())
    if has_overflowed(wildcards, snakemake.rule):
        raise InputError(_overflow_marker(wildcards, snakemake.rule).read_text(encoding="utf-8"))
    try:
        yield
    except Exception as error:
        # The error of a user's class arrives as the cause of ours.
        overflow = getattr(sys.modules.get("torch"), "OutOfMemoryError", ())
        if not any(isinstance(each, overflow) for each in (error, error.__cause__)):
            raise
        remedy = f"Lower {to_lower.format(**wildcards)}, or" if to_lower else "No setting helps, so"
        message = f"The GPU has run out of memory. {remedy} use a larger card."
        write_text(_overflow_marker(wildcards, snakemake.rule), message)
        raise InputError(message) from None
