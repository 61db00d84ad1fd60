"""Score every system on each value of some columns."""

from typing import TYPE_CHECKING

from capstudy.analysis.grouped_scores import write_grouped_scores
from capstudy.analysis.results import Results
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    write_grouped_scores(Results(plan, declared=snakemake.input), snakemake.output.scores)
