"""Which process runs the graph in this folder, and whether it still lives."""

import getpass
import json
import os
import socket
import subprocess
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import psutil

from capstudy.store.atomic import write_text

_OWNERS = Path(".snakemake/capstudy")
# Jobs inherit it, so those that outlive a killed run can be found.
_VARIABLE = "CAPSTUDY_OWNER"


class Owner(NamedTuple):
    token: str
    user: str
    host: str
    pid: int
    started: float
    folder: str
    # If the run is itself a Slurm job.
    slurm_job: str | None

    @property
    def file(self) -> Path:
        return _OWNERS / f"{self.token}.json"

    def processes(self) -> list[int]:
        """Its own process and those of its jobs, on this host."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_owner = process.pid == self.pid and abs(process.create_time() - self.started) < 5
                is_ours = is_owner or process.environ().get(_VARIABLE) == self.token
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process.pid)
        return found

    def may_live(self) -> bool:
        """False only where that is certain. A record that came with a copy holds no lock here."""
        if self.host == socket.gethostname():
            return self.folder == str(Path.cwd().resolve()) and bool(self.processes())
        with suppress(OSError, subprocess.SubprocessError):
            if self.slurm_job:
                command = ["squeue", "--noheader", "--format=%A", "--user", self.user]
                return (
                    self.slurm_job
                    in subprocess.check_output(command, text=True, timeout=60).split()
                )
        return True

    def lock_message(self) -> str:
        held = (
            f"This folder is locked by a run that {self.user} began on {self.host} at "
            f"{datetime.fromtimestamp(self.started):%Y-%m-%d %H:%M}"
        )
        if self.host != socket.gethostname():
            return f"{held}, as process {self.pid}. If it has ended there, run: snakemake --unlock"
        return f"{held}. Wait for it, or end its processes: {' '.join(map(str, self.processes()))}"


@contextmanager
def owning() -> Iterator[Owner]:
    process, here = psutil.Process(), str(Path.cwd().resolve())
    who = getpass.getuser(), socket.gethostname(), process.pid, process.create_time()
    owner = Owner(uuid.uuid4().hex, *who, here, os.environ.get("SLURM_JOB_ID"))
    os.environ[_VARIABLE] = owner.token
    write_text(owner.file, json.dumps(owner._asdict()))
    try:
        yield owner
    finally:
        owner.file.unlink(missing_ok=True)


def _owners() -> Iterator[Owner]:
    for file in sorted(_OWNERS.glob("*.json")):
        with suppress(OSError, ValueError):
            yield Owner(**json.loads(file.read_text()))


def living_owners() -> list[Owner]:
    return [owner for owner in _owners() if owner.may_live()]


def remove_dead_owners(unlock: Callable[[], None]) -> None:
    """A lock without a recorded owner is left alone, because nothing shows that it is dead."""
    if dead := [owner for owner in _owners() if not owner.may_live()]:
        unlock()
        for owner in dead:
            owner.file.unlink(missing_ok=True)


def forget_owners() -> None:
    """For `snakemake --unlock`, by which the user says that no run is left."""
    for owner in _owners():
        owner.file.unlink(missing_ok=True)
