"""Test every claim of the study."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.claims.evidence import write_verdicts
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    write_verdicts(Results(plan, declared=snakemake.input), snakemake.output.verdicts)
