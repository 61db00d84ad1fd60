"""Gather one system's statistics from the folds."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.graph.job import job
from capstudy.metrics.statistics import stacked
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    results = Results(frozen_plan(snakemake.wildcards.study), declared=snakemake.input)
    folds = [results.statistics(file, with_plugins=True) for file in snakemake.input]
    stacked(folds).save(snakemake.output.statistics)
