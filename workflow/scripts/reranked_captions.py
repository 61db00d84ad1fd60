"""Pick from a split's lists."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.reranked.lists import read_lists
from capstudy.systems.reranked.system import RerankedSystem

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    system = plan.systems.of(RerankedSystem)[snakemake.wildcards.system]
    features = {
        name: snakemake.input[f"feature_{n}"] for n, name in enumerate(snakemake.params.scorers)
    }
    write_results(
        snakemake.output.captions, system.pick(read_lists(snakemake.input.lists, features))
    )
