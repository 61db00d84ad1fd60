"""Reading the Snakefile outside Snakemake, to learn a study's jobs without running any."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.settings.types import OutputSettings, ResourceSettings

from capstudy.graph.jobs import StudyJobs
from capstudy.study.run import Run

# While this is set, the Snakefile takes its run from here, and changes nothing.
DESCRIBED: ContextVar[Run | None] = ContextVar("described", default=None)


@contextmanager
def described(run: Run, snakefile: Path, past: bool = False) -> Iterator[list[StudyJobs]]:
    token = DESCRIBED.set(run)
    try:
        with SnakemakeApi(OutputSettings(dryrun=True)) as api:
            workflow = api.workflow(ResourceSettings(cores=1), snakefile=snakefile)._workflow
            yield [StudyJobs(workflow, run, plan, past) for plan in run.plans.values()]
    finally:
        DESCRIBED.reset(token)
