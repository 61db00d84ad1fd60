"""What a run asks of Slurm itself, and the corrections to Snakemake's plugins for it.

The corrections replace four names in the executor 2.8 and its job-step plugin 0.6, which have no
public way to do the same. The Snakefile applies them, because each job reads the Snakefile but not
the profile.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from capstudy.errors import InputError


def check_slurm(gpu_partition: str) -> str:
    """Describe the cluster, or raise what would make a run on it fail or wait for ever."""
    if not shutil.which("sinfo"):
        raise InputError("Its commands are not on PATH.")
    partitions = _ask("sinfo", "--noheader", "--format=%R").split()
    if not set(gpu_partition.split(",")) <= set(partitions):
        raise InputError(f"gpu_partition is '{gpu_partition}', but it has {', '.join(partitions)}.")
    config = _ask("scontrol", "show", "config")
    if accounting := "accounting_storage/slurmdbd" in config:
        _ask("sacct", "--starttime=now")
    elif (age := re.search(r"MinJobAge += (\d+)", config)) and 0 < int(age[1]) < 300:
        raise InputError(
            f"It has no accounting database and forgets a job after {age[1]} s, so a run can miss "
            "a job's end. Ask for a MinJobAge of 300."
        )
    return f"partitions {', '.join(partitions)}, watched with {'sacct' if accounting else 'squeue'}"


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, text=True, timeout=60)
    if answer.returncode:
        reason = answer.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{command[0]} failed: {reason}")
    return answer.stdout


def _jobs_in(folder: Path) -> list[str]:
    """Return the ids of the rules' jobs that Slurm has from this folder."""
    command = ["squeue", "--me", "--noheader", "--format=%i %Z %k"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    lines = (line.partition(" ") for line in listed.splitlines())
    return [job for job, _, rest in lines if rest.startswith(f"{folder} rule_")]


def refuse_while_jobs_remain(folder: Path) -> None:
    """Raise if Slurm still has jobs from an earlier run in this folder.

    Jobs outlive a controlling process that is killed, and a new run would start them again.
    """
    if jobs := _jobs_in(folder):
        raise InputError(
            "Slurm still has jobs of an earlier run in this folder. Cancel them, and unlock once "
            f"they have ended; training will resume.\n  scancel {' '.join(jobs)}"
        )


def cancel_remaining_jobs(folder: Path) -> None:
    """Cancel what a run has left. The executor misses jobs if it is interrupted as it polls."""
    if jobs := _jobs_in(folder):
        subprocess.run(["scancel", "--quiet", *jobs], timeout=60)


def correct_slurm_plugins() -> None:
    import snakemake_executor_plugin_slurm as executor
    import snakemake_executor_plugin_slurm_jobstep as job_step

    # Both plugins drop the SLURM_* variables, and with them the one that names the cluster.
    cluster = {name: value for name, value in os.environ.items() if name.startswith("SLURM_CONF")}

    def forget_enclosing_job() -> None:
        executor.utils.delete_slurm_environment()
        os.environ.update(cluster)

    def start_job_step(command: Any, env: dict[str, str], **options: Any) -> Any:
        return subprocess.Popen(command, env=env | cluster, **options)

    executor.query_job_status = _job_states
    executor.set_gres_string = _gpu_options
    executor.delete_slurm_environment = forget_enclosing_job
    job_step.subprocess = SimpleNamespace(Popen=start_job_step, PIPE=subprocess.PIPE)


async def _job_states(command: str, logger: Any) -> tuple[dict[str, str] | None, Any]:
    """Return each job's state, in the words that the executor understands.

    Left alone, the executor waits for ever on `CANCELLED by UID` and `PREEMPTED`, and submits a job
    again on `NODE_FAIL` even if Slurm has requeued it.
    """
    from snakemake_executor_plugin_slurm import job_status_query

    states, seconds = await job_status_query.query_job_status(command, logger)
    states = states and {job: state.partition(" ")[0] for job, state in states.items()}
    if stopped := [job for job in states or () if states[job] in ("PREEMPTED", "NODE_FAIL")]:
        # sacct goes on showing the stopped attempt until the requeued one may start.
        queue = "squeue --me --all --noheader --format=%A|%T"
        queued, _ = await job_status_query.query_job_status(queue, logger)
        for job in stopped:
            # The executor keeps waiting on PENDING, and counts CANCELLED as a failed attempt.
            if queued is None or job in queued:
                states[job] = "PENDING"
            elif states[job] == "PREEMPTED":
                states[job] = "CANCELLED"
    return states, seconds


def _gpu_options(job: Any) -> str:
    """Return sbatch's options for a job's GPUs, and leave it to sbatch to check them.

    The executor's version refuses GPU names with a hyphen, such as a100-80gb.
    """
    gres, model, count = map(job.resources.get, ("gres", "gpu_model", "gpu"))
    options = {"gres": gres, "gpus": f"{model}:{count or 1}" if model else count}
    return "".join(f" --{key}={shlex.quote(str(value))}" for key, value in options.items() if value)
