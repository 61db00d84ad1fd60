"""Keep the references of the images that an outside system has."""

from typing import TYPE_CHECKING

from capstudy.data.results import read_results
from capstudy.data.stored import CAPTIONS
from capstudy.graph.job import job
from capstudy.store.tables import read_table, write_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    table = read_table(snakemake.input.references, CAPTIONS)
    covered = table["image_id"].isin(list(read_results(snakemake.input.captions)))
    write_table(snakemake.output.references, table[covered], CAPTIONS)
