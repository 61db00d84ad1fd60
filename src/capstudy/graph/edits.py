"""Keeping a table or figure that a person has edited, before it is drawn again."""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

from capstudy.graph.keys import Keys
from capstudy.store.atomic import atomic
from capstudy.store.fingerprint import file_digest

log = logging.getLogger(__name__)


def keep_edits(keys: Keys, names: Iterable[str]) -> None:
    """Copy to edited/ each of these files that differs from what its job drew."""
    for name in names:
        if (job := keys.producer(name)) and job.is_drawn(name) and keys.has_changed(job, name):
            file = keys.file(name)
            kept = Path(keys.paths.edited(name)).with_stem(f"{file.stem}.{file_digest(file)[:8]}")
            with atomic(kept) as temporary:
                shutil.copyfile(file, temporary)
            log.warning("%s is not as its job wrote it, so a copy is kept as %s.", file, kept)
