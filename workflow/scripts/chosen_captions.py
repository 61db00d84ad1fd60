"""Put the chosen point's captions where every system's captions are."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.data.results import read_results, write_results
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    results = Results(frozen_plan(snakemake.wildcards.study), declared=snakemake.input)
    _, system = results.source(snakemake.wildcards.system)
    captions = read_results(results.path(system.paths.captions(system.name, "test")))
    write_results(snakemake.output.captions, captions)
