"""Score every system on each bin of visual overlap."""

from typing import TYPE_CHECKING

from capstudy.analysis.binned_scores import write_binned_scores
from capstudy.analysis.results import Results
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    write_binned_scores(Results(plan, declared=snakemake.input), snakemake.output.scores)
