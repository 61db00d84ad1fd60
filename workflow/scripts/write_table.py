"""Write one table."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.graph.job import job
from capstudy.report.catalogue import write_table
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    write_table(Results(plan, declared=snakemake.input), snakemake.wildcards.name)
