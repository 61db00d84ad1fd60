"""What each result was made from. A result is current when its key is the one that is asked for.

A key is the hash of a job's settings and of its inputs' keys. Dates play no part in it.
"""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from capstudy.errors import InputError
from capstudy.store.atomic import atomic
from capstudy.store.fingerprint import file_digest, fingerprint
from capstudy.store.format import Format
from capstudy.store.paths import StudyPaths
from capstudy.store.records import read_record, write_record

log = logging.getLogger(__name__)

# job (the fields of `Job`), key, state, owner, started, seconds, and files: {output: signature}.
KEY = Format("key", 1)

# A larger file is checked by its size alone, so that planning need not read gigabytes.
_LARGEST_HASHED = 8 * 2**20
# `capstudy redraw` or a spreadsheet may write these too, and making them again costs little.
_DRAWN = ("tables/", "figures/", "report/", "data/problems.csv")


@dataclass(frozen=True)
class Job:
    """A job of one study. Its paths start from the study's folder, which may so be moved."""

    rule: str
    outputs: list[str]
    # The key of each input.
    inputs: dict[str, str]
    params: dict[str, Any]
    # The inputs that must be there, but that do not decide the result.
    waits_for: list[str]
    log: str
    # If it is a job of a substudy: that folder, with its last slash.
    folder: str = ""

    @cached_property
    def key(self) -> str:
        """Equal work has an equal key, in whichever substudy it is."""
        inputs = {name.removeprefix(self.folder): key for name, key in self.inputs.items()}
        return fingerprint(self.params, inputs)

    @property
    def own_outputs(self) -> list[str]:
        return [name.removeprefix(self.folder) for name in self.outputs]


class State(NamedTuple):
    kind: Literal["done", "missing", "stale", "started", "failed", "damaged"]
    # Why it is stale, or which file is damaged.
    reason: str = ""

    @property
    def explanation(self) -> str:
        if self.kind == "damaged":
            return f"{self.reason} has changed since its job wrote it"
        return self.reason or "a job did not finish"


@dataclass
class Keys:
    """A study's stored keys, beside the jobs that it asks for now.

    `producer` gives the job that is to make a file. `recover` gives the job that made it, for a
    result that has no stored key.
    """

    paths: StudyPaths
    producer: Callable[[str], Job | None]
    recover: Callable[[Job], Job | None] = lambda job: None

    def __post_init__(self) -> None:
        self._records: dict[str, dict[str, Any]] = {}
        self._recovered: list[Job] = []

    def file(self, name: str) -> Path:
        return Path(self.paths.folder, name)

    def upstream(self, files: Iterable[str]) -> list[Job]:
        """The jobs that make these files and all that they need, each after its inputs' jobs."""
        found: dict[str, Job] = {}

        def visit(file: str) -> None:
            if (job := self.producer(file)) and job.outputs[0] not in found:
                for needed in (*job.inputs, *job.waits_for):
                    visit(needed)
                found[job.outputs[0]] = job

        for file in files:
            visit(file)
        return list(found.values())

    def record(self, job: Job) -> dict[str, Any]:
        """What is stored about the job's outputs. It is empty if nothing is known of them."""
        name = job.outputs[0]
        if name not in self._records:
            self._records[name] = {}
            with suppress(InputError, OSError, ValueError):
                self._records[name] = read_record(self.paths.key(name), KEY)
            if not self._records[name] and self._present(job) and (made := self.recover(job)):
                self._records[name] = self._done(made)
                self._recovered.append(made)
        return self._records[name]

    def state(self, job: Job) -> State:
        record, present = self.record(job), self._present(job)
        unfinished = record.get("state", "done") != "done"
        if unfinished and record["key"] == job.key:
            return State(record["state"])
        if not present:
            return State("missing")
        if not record or unfinished:
            return State("stale", f"nothing records what {present[0]} was made from")
        if record["key"] != job.key:
            return State("stale", self._difference(job, Job(**record["job"])))
        for name in present:
            if record["files"].get(name) not in (None, _signature(self.file(name))):
                drawn = name.removeprefix(job.folder).startswith(_DRAWN)
                return State("stale", f"{name} has changed") if drawn else State("damaged", name)
        return State("done")

    def keep_edits(self, names: Iterable[str]) -> None:
        """Copy each of these tables and figures that differs from what its job wrote to edited/."""
        for name in names:
            job, file = self.producer(name), self.file(name)
            if not (job and name.removeprefix(job.folder).startswith(_DRAWN) and file.is_file()):
                continue
            if self.record(job).get("files", {}).get(name) not in (None, _signature(file)):
                stem = f"{file.stem}.{file_digest(file)[:8]}"
                kept = Path(self.paths.edited(name)).with_stem(stem)
                with atomic(kept) as temporary:
                    shutil.copyfile(file, temporary)
                log.warning("%s is not as its job wrote it, so a copy is kept as %s.", file, kept)

    def start(self, job: Job, owner: str) -> None:
        """The time of the last run is kept, as an estimate for this one."""
        known = {"state": "started", "owner": owner, "started": time.time()}
        self._write(job, {**_about(job), **known, "seconds": self.record(job).get("seconds")})

    def fail(self, job: Job) -> None:
        self._write(job, {**self.record(job), **_about(job), "state": "failed"})

    def finish(self, job: Job) -> None:
        """The key is made from the inputs' stored keys, in case a stale one was not made again."""
        producers = {name: self.producer(name) for name in job.inputs}
        stored = {name: self.record(own).get("key", "") for name, own in producers.items() if own}
        started = self.record(job).get("started")
        made = self._done(replace(job, inputs=job.inputs | stored))
        self._write(job, made | {"seconds": started and round(time.time() - started, 1)})

    def store_recovered(self) -> None:
        while self._recovered:
            job = self._recovered.pop()
            self._write(job, self.record(job))

    def _present(self, job: Job) -> list[str]:
        return [name for name in job.outputs if self.file(name).exists()]

    def _done(self, job: Job) -> dict[str, Any]:
        files = {name: _signature(self.file(name)) for name in self._present(job)}
        return {**_about(job), "state": "done", "files": files}

    def _write(self, job: Job, record: dict[str, Any]) -> None:
        self._records[job.outputs[0]] = record
        write_record(self.paths.key(job.outputs[0]), record, KEY)

    def _difference(self, job: Job, made: Job) -> str:
        """The first cause: a setting of this job, or else whatever made one of its inputs stale."""
        if changes := list(_changes(made.params, job.params)):
            return "; ".join(changes[:3])
        changed = [name for name in job.inputs if job.inputs[name] != made.inputs.get(name)]
        for source in filter(None, map(self.producer, changed)):
            if (state := self.state(source)).kind == "stale":
                return state.reason
        if not changed:
            return f"it no longer reads {min(made.inputs.keys() - job.inputs.keys(), default='')}"
        name = changed[0]
        return f"{name} has changed" if name in made.inputs else f"it now reads {name}"


def _about(job: Job) -> dict[str, Any]:
    return {"key": job.key, "job": asdict(job)}


def _signature(path: Path) -> str:
    if path.is_dir():
        return "folder"
    size = path.stat().st_size
    return file_digest(path) if size <= _LARGEST_HASHED else f"{size} bytes"


def _changes(before: Mapping[str, Any], now: Mapping[str, Any], path: str = "") -> Iterator[str]:
    """A param that holds a block of settings is left out of their names, as in the study file."""
    for name in dict.fromkeys([*now, *before]):
        old, new = before.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new, f"{path}{name}." if path else " ")
        elif old != new:
            values = f" from {old} to {new}" if len(f"{old}{new}") < 32 else ""
            yield f"`{path.strip()}{name}` changed{values}"
