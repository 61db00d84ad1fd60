"""Runs `capstudy` and `snakemake` in forks of a process that has imported their libraries.

The tests start hundreds of commands and thousands of jobs, most of which would spend longer on
imports than on work. Each still has its own process, arguments, folder, environment and streams.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import sys
from functools import cache
from itertools import pairwise
from multiprocessing import forkserver
from multiprocessing.context import ForkServerProcess
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

# Only these variables may differ in a fork, since a library may read any other on import.
# torch sets TORCHINDUCTOR_CACHE_DIR itself.
READ_LATER = "CAPSTUDY_", "PYTEST_", "OPENAI_API_KEY", "TORCHINDUCTOR_CACHE_DIR"
AT_START = dict(os.environ)


def can_fork(program):
    if program not in ("capstudy", "snakemake") or os.environ.get("CAPSTUDY_NO_FORK"):
        return False
    # Release 0.1.0, which makes a fixture with these helpers, lacks this module.
    from capstudy.graph.forking import has_gpu

    changed = {name for name, _ in os.environ.items() ^ AT_START.items()}
    same_variables = all(name.startswith(READ_LATER) for name in changed)
    return same_variables and sys.platform == "linux" and not has_gpu()


def run_forked(command, folder, environment, merge, timeout):
    _start_server()
    with TemporaryDirectory() as scratch:
        out, err = Path(scratch, "out"), Path(scratch, "out" if merge else "err")
        process = ForkServerProcess(target=_run, args=(command, folder, environment, out, err))
        process.start()
        process.join(timeout)
        process.kill()
        assert process.exitcode is not None, f"{command} did not end"
        errors = None if merge else err.read_text()
        return CompletedProcess(command, process.exitcode, out.read_text(), errors)


@cache
def _start_server():
    from capstudy.graph import forking

    workflow = [
        "capstudy.graph.workflow",
        "capstudy.migrate",
        "snakemake_executor_plugin_slurm",
        "smart_open",
    ]
    forkserver.set_forkserver_preload([*forking._LIBRARIES, *forking._TORCH, *workflow])
    with patch.dict(os.environ, forking._ONE_THREAD):
        forkserver.ensure_running()


def _run(command, folder, environment, *streams):
    from capstudy.graph import forking

    gc.freeze()
    np.random.seed()  # noqa: NPY002
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, file in enumerate(streams, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.path.remove(str(Path(__file__).parent))
    multiprocessing.set_start_method(None, force=True)
    # The server from which a run forks its jobs is itself a fork of this process.
    with patch("multiprocessing.util.spawnv_passfds", _fork_server):
        forkserver.ensure_running()
    # It costs nothing to start, so even a single job gains by it.
    forking._FEWEST_JOBS = 1
    os.execv = _run_snakemake
    sys.argv = [str(Path(sys.executable).with_name(command[0])), *command[1:]]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        atexit._run_exitfuncs()


def _fork_server(_, command, descriptors):
    if pid := os.fork():
        return pid
    try:
        kept = sorted([2, *descriptors, os.sysconf("SC_OPEN_MAX")])
        for low, high in pairwise(kept):
            os.closerange(low + 1, high)
        exec(command[-1], {})
    finally:
        os._exit(0)


def _run_snakemake(_, command):
    """`capstudy run` ends by becoming `python -m snakemake`."""
    assert command[1:3] == ["-m", "snakemake"]
    sys.argv = command[2:]
    sys.path.insert(0, str(Path.cwd()))
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
