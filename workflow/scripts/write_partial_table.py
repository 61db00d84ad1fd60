"""Write the table of an outside system that lacks some test images."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.graph.job import job
from capstudy.report.catalogue import save_table
from capstudy.report.targets.scores import partial_table
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    results, outside = Results(plan, declared=snakemake.input), snakemake.wildcards.outside
    save_table(plan, f"scores-on-{outside}", partial_table(results, outside))
