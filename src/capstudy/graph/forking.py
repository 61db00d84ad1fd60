"""Starts the workflow's scripts by forking a process that has already imported the libraries.

A new Python takes a second to import pandas and five to import torch, which is longer than most
jobs of a small study compute. Each job still has a process of its own.
"""

import multiprocessing
import os
import runpy
import shutil
import sys
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from multiprocessing import forkserver
from multiprocessing.connection import wait
from multiprocessing.context import ForkServerProcess
from pathlib import Path
from subprocess import CalledProcessError
from threading import Lock
from typing import Any

from snakemake.benchmark import benchmarked
from snakemake.script import PythonScript

from capstudy.environment import environment
from capstudy.study.home import workflow_folder

_LIBRARIES = [
    "snakemake.cli", __name__, "capstudy.cli.app", "capstudy.graph.job", "capstudy.study.run",
    "capstudy.metrics.scoring", "capstudy.report.catalogue", "pyarrow.parquet", "scipy.linalg",
    "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf",
]  # fmt: skip
# Making an optimiser imports the second.
_TORCH = ["torch", "torch._dynamo"]
# The libraries size their pools of threads when they are imported, so only such jobs are forked.
_ONE_THREAD = {f"{own}_NUM_THREADS": "1" for own in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")}
# For fewer jobs, importing everything once would take longer than each importing what it needs.
_FEWEST_JOBS, _FEWEST_COSTLY_JOBS = 6, 3
# Starting one process polls all the others, and an exit code can be read only once.
_POLLING = Lock()


def fork_scripts(jobs: int, costly_jobs: int) -> None:
    """From now on, in a run that starts so many jobs of one thread on this machine."""
    if sys.platform != "linux" or jobs < _FEWEST_JOBS or os.environ.get("CAPSTUDY_NO_FORK"):
        return
    # A process that has so much as asked torch for a GPU cannot give one to its forks.
    with_torch = costly_jobs >= _FEWEST_COSTLY_JOBS and not has_gpu()
    forkserver.set_forkserver_preload(_LIBRARIES + _TORCH * with_torch)
    # Its socket cannot be made where the temporary folder's path is long.
    with suppress(OSError), environment(_ONE_THREAD | {"PYTHONSAFEPATH": "1"}):
        forkserver.ensure_running()
        in_a_new_python = PythonScript.execute_script

        def execute(script: Any, file: str, edit: bool = False) -> None:
            (_fork if _can_fork(script) else in_a_new_python)(script, file)

        PythonScript.execute_script = execute


def has_gpu() -> bool:
    """Whether this machine seems to have one, which is found out without torch."""
    return any(map(shutil.which, ["nvidia-smi", "rocm-smi"])) or any(Path("/dev").glob("nvidia*"))


def _fork(script: Any, file: str) -> None:
    temporary = {"TMPDIR": own} if (own := script.resources.get("tmpdir")) else {}
    process = ForkServerProcess(target=_run, args=(file, os.environ | _ONE_THREAD | temporary))
    with _POLLING:
        process.start()
    record = script.bench_record
    with nullcontext() if record is None else benchmarked(process.pid, record):
        wait([process.sentinel])
    with _POLLING:
        process.join()
    if process.exitcode:
        raise CalledProcessError(process.exitcode, script.local_path)


def _can_fork(script: Any) -> bool:
    """A user's own script, or one that has an environment of its own, starts as it always does."""
    elsewhere = script.conda_env or script.container_img or script.env_modules or script.shadow_dir
    is_ours = script.is_local and Path(script.local_path).resolve().is_relative_to(
        (workflow_folder() / "workflow/scripts").resolve()
    )
    return bool(is_ours and script.threads == 1 and not elsewhere)


def _run(file: str, variables: Mapping[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)
    multiprocessing.set_start_method(None, force=True)
    runpy.run_path(file, run_name="__main__")
