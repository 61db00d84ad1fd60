"""Running the real graph in a folder of a test's own."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml
from forked import can_fork, run_forked

CHECKOUT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
LONGEST_SECONDS = 1500


def _environment(path):
    return {**os.environ, "PATH": os.pathsep.join(map(str, [*path, BIN, os.environ["PATH"]]))}


def wait_for(condition, seconds=300, pause=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)


@dataclass
class Workspace:
    folder: Path
    study: str = "tiny"

    @property
    def results(self):
        return self.folder / "results" / self.study

    def write_study(self, settings, name=None):
        path = self.folder / "config/studies" / f"{name or self.study}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(settings))

    def change_study(self, **changes):
        """Lay blocks over the study file, as an edit would."""
        from capstudy.settings import merged

        path = self.folder / "config/studies" / f"{self.study}.yaml"
        self.write_study(merged(yaml.safe_load(path.read_text()), changes))

    def call(self, *command, check=True, path=(), merge=True, fork=True):
        """Run a command here. With `merge`, its two streams come back together, as `stdout`."""
        command, environment = [str(part) for part in command], _environment(path)
        if fork and not path and can_fork(command[0]):
            finished = run_forked(command, self.folder, environment, merge, LONGEST_SECONDS)
        else:
            finished = subprocess.run(
                command,
                cwd=self.folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge else subprocess.PIPE,
                text=True,
                timeout=LONGEST_SECONDS,
            )
        assert not (check and finished.returncode), finished.stderr or finished.stdout[-6000:]
        return finished

    @contextmanager
    def running(self, *command, path=()):
        """Start a command here, in a process group of its own, which ends with the block."""
        with (self.folder / "running.log").open("w") as log:
            options = {"stdout": log, "stderr": log, "start_new_session": True}
            process = subprocess.Popen(command, cwd=self.folder, env=_environment(path), **options)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def command(self, *arguments):
        return ["capstudy", "run", *arguments, "--cores", "2", "--config", f"studies={self.study}"]

    def snakemake(self, *arguments, **options):
        """Run the study, or the targets among the arguments."""
        return self.call(*self.command(*arguments), **options)

    def pending(self, *targets):
        """How many jobs of each rule a run would start."""
        output = self.snakemake(*targets, "--dry-run").stdout
        return Counter(re.findall(r"^(?:local)?rule (\w+):$", output, re.MULTILINE))

    def table(self, name, folder="tables"):
        with (self.results / folder / f"{name}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def copy(self, folder):
        """Dates are kept, so the copy is as up to date as this one."""
        shutil.copytree(self.folder, folder, symlinks=True, dirs_exist_ok=True)
        return Workspace(folder, self.study)
