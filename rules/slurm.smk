# Corrects faults of Snakemake's Slurm executor 2.8 and its job-step plugin 0.6, by replacing four
# of their names. Each job reads the Snakefile but not the profile, so the corrections are here.

import os
import shlex
import subprocess
from types import SimpleNamespace

import snakemake_executor_plugin_slurm as slurm_executor
import snakemake_executor_plugin_slurm_jobstep as slurm_jobstep
from snakemake_executor_plugin_slurm import job_status_query

SLURM_CONF = {name: value for name, value in os.environ.items() if name.startswith("SLURM_CONF")}


async def slurm_states(command, logger):
    """The executor waits for ever on `CANCELLED by UID` and `PREEMPTED`, and submits a job again
    on `NODE_FAIL` even if Slurm has requeued it."""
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


def sbatch_gpu_options(job):
    """The executor refuses GPU names with a hyphen, such as a100-80gb. Here sbatch judges them."""
    gres, model, count = map(job.resources.get, ("gres", "gpu_model", "gpu"))
    options = {"gres": gres, "gpus": f"{model}:{count or 1}" if model else count}
    return "".join(f" --{key}={shlex.quote(str(value))}" for key, value in options.items() if value)


# Both plugins drop the SLURM_* variables, and with them the one that says where the cluster is.
def forget_enclosing_job():
    slurm_executor.utils.delete_slurm_environment()
    os.environ.update(SLURM_CONF)


def start_job_step(command, env, **options):
    return subprocess.Popen(command, env=env | SLURM_CONF, **options)


slurm_executor.query_job_status = slurm_states
slurm_executor.set_gres_string = sbatch_gpu_options
slurm_executor.delete_slurm_environment = forget_enclosing_job
slurm_jobstep.subprocess = SimpleNamespace(Popen=start_job_step, PIPE=subprocess.PIPE)
