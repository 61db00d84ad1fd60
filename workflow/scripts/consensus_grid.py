"""One shard of the grid over k and m."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.consensus import ConsensusFinder
from capstudy.systems.retrieval.grid import grid_statistics
from capstudy.systems.retrieval.stored import GRID_SHARD, Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    train, references = read_split(snakemake.input.train), read_split(snakemake.input.references)
    neighbours = Neighbours.load(snakemake.input.neighbours).rows
    shards = frozen_plan(snakemake.wildcards.study).shards("val")
    images = np.array_split(np.arange(len(neighbours)), shards)[int(snakemake.wildcards.shard)]

    cells = snakemake.params.k, snakemake.params.m
    chosen = ConsensusFinder(train, snakemake.params.similarity).choose(neighbours[images], *cells)
    statistics = grid_statistics(chosen, images, train, references, cells)
    write_table(snakemake.output.statistics, statistics, GRID_SHARD)
