"""Write the table of an outside system that lacks some test images."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.job import job
from capstudy.report.drawing import save_table
from capstudy.report.targets.scores import partial_table
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    study, outside = snakemake.wildcards.study, snakemake.wildcards.outside
    results = Results(frozen_plan(study), f"results/{study}", declared=snakemake.input)
    save_table(results, f"scores-on-{outside}", partial_table(results, outside))
