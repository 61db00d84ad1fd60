"""Choose each image's caption among those of its stored neighbours."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.stored import Neighbours
from capstudy.systems.retrieval.system import RetrievalSystem

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    system = plan.systems.of(RetrievalSystem)[snakemake.wildcards.system]
    ids, train = plan.images(snakemake.wildcards.split).ids, read_split(snakemake.input.train)
    captions = system.choose(train, ids, Neighbours.load(snakemake.input.neighbours).rows)
    write_results(snakemake.output.captions, dict(zip(ids, captions, strict=True)))
