"""Write a study's report."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.graph.job import job
from capstudy.report.html.page import write_report
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    write_report(Results(plan, declared=snakemake.input))
