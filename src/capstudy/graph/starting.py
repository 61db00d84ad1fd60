"""The first thing that the Snakefile does: plan the run, after fetching any data that it lacks."""

import logging
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from capstudy.claims.rounds import undecidable_claims
from capstudy.errors import InputError
from capstudy.graph.command_line import Command
from capstudy.graph.owners import unlock
from capstudy.graph.slurm import refuse_while_jobs_remain
from capstudy.study.downloads import NotDownloadedError
from capstudy.study.home import workflow_folder
from capstudy.study.run import Run


def unlock_if_asked(command: Command) -> None:
    """Carry out `--unlock` before all else, because a locked folder is not migrated."""
    if command.unlocks:
        if Path(".snakemake/slurm_logs").exists():
            refuse_while_jobs_remain(Path.cwd())
        unlock()


def plan_run(config: Mapping[str, Any], command: Command) -> Run:
    """Plan the run, first downloading any missing data unless the command runs no job."""
    log = logging.getLogger("capstudy")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    while True:
        try:
            run = Run.start(config)
            for warning in (
                each for plan in run.plans.values() for each in undecidable_claims(plan)
            ):
                log.warning("Warning: %s", warning)
            return run
        except NotDownloadedError as missing:
            if command.unlocks:
                raise SystemExit(_download(missing.name, "--unlock")) from None
            if not command.runs_jobs:
                raise
            if _download(missing.name):
                raise InputError(f"{missing.name} could not be fetched: see above.") from None


def _download(name: str, *options: str) -> int:
    """Run the workflow that fetches a data set, and give its exit code."""
    rules = ["--snakefile", str(workflow_folder() / "rules/download.smk"), "--rerun-incomplete"]
    here = ["--executor", "local", "--cores", "2", "--config", f"name={name}"]
    return subprocess.call([sys.executable, "-m", "snakemake", *options, *rules, *here])
