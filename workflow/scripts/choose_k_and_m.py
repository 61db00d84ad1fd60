"""Choose the best cell of the grid. A tie goes to the smallest k and m."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job, log
from capstudy.store.records import write_record
from capstudy.store.tables import read_table, write_table
from capstudy.systems.retrieval.grid import grid_scores
from capstudy.systems.retrieval.stored import GRID, GRID_CHOICE, GRID_SHARD

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    grid = grid_scores([read_table(shard, GRID_SHARD) for shard in snakemake.input.shards])
    best = grid.loc[grid[snakemake.params.tune_for].idxmax()]
    choice = {"k": int(best["k"]), "m": int(best["m"])}
    log.info("Chosen on validation: %s", choice)
    write_table(snakemake.output.grid, grid, GRID)
    write_record(snakemake.output.choice, choice, GRID_CHOICE)
