"""Write one table."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.job import job
from capstudy.report.drawing import write_table
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    study = snakemake.wildcards.study
    results = Results(frozen_plan(study), f"results/{study}", declared=snakemake.input)
    write_table(results, snakemake.wildcards.name)
