"""What every script does around its work: log, check its inputs, and record its key."""

import gc
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from capstudy.errors import InputError
from capstudy.graph.cards import leased_card, naming_overflow
from capstudy.graph.handover import PlannedJob, planned_job
from capstudy.graph.keys import Job, Keys, contents_key
from capstudy.store.memory import peak_mb, skip_collection_at_exit
from capstudy.store.paths import StudyPaths

log = logging.getLogger("capstudy")


@contextmanager
def job(snakemake: Any, to_lower: str = "") -> Iterator[None]:
    """Run the block as a script's job. An `InputError` ends the process with its message.

    `to_lower` names the settings to lower if the job runs out of a GPU's memory.
    """
    to_file = logging.FileHandler(snakemake.log[0], encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    label = Path(snakemake.log[0]).stem.replace("%", "%%")
    to_terminal.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
    log.handlers = [to_file, to_terminal]
    log.setLevel(logging.INFO)
    log.propagate = False
    # Without this, each collection of garbage would walk every object that importing torch made.
    gc.freeze()
    skip_collection_at_exit()
    started = time.monotonic()
    try:
        with (
            _keyed(planned_job(snakemake.output[0]), started),
            naming_overflow(snakemake, to_lower),
            leased_card() if snakemake.resources.get("gpu") else nullcontext(),
        ):
            yield
    except InputError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("The job failed.")
        sys.exit(1)
    log.removeHandler(to_terminal)
    log.info("Finished in %.1f s, with at most %.0f MB.", time.monotonic() - started, peak_mb())


@contextmanager
def _keyed(planned: PlannedJob | None, started: float) -> Iterator[None]:
    """Check a job's inputs before the block, and record its key or its failure afterwards.

    `planned` is None for a file that studies share. Such a file needs no key, because its name says
    what it was made from.
    """
    if not planned:
        yield
        return
    keys = Keys(StudyPaths(planned.study), planned.sources.get)
    keys.begin(planned.job, planned.owner)
    try:
        job = with_stored_inputs(planned, keys)
        yield
    except Exception:
        keys.begin(planned.job, planned.owner, "failed")
        raise
    keys.finish(job, started)


def with_stored_inputs(planned: PlannedJob, keys: Keys) -> Job:
    """Check each input, and return the job with the keys that its inputs really have.

    Those are the planned keys, unless a rule without a key has changed a file during this run.
    """
    inputs = dict(planned.job.inputs)
    for name, expected in planned.job.inputs.items():
        if not (source := planned.sources.get(name)):
            file = keys.file(name) if keys.file(name).exists() else Path(name)
            inputs[name] = contents_key(file)
        else:
            inputs[name] = keys.record(source).get("key", "")
            if inputs[name] != expected and not (inputs[name] and name in planned.made_in_run):
                raise InputError(
                    f"{keys.file(name)} was not made as the study now asks. Let its job run too."
                )
            if keys.has_changed(source, name):
                raise keys.damage(name)
    return replace(planned.job, inputs=inputs)
