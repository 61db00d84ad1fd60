"""Rank the systems, and test each pair."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.claims.ranking import write_ranking
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    write_ranking(Results(plan, declared=snakemake.input), snakemake.output.ranking)
