"""Write the captions of one model at one beam size as the system's captions."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.graph.job import job
from capstudy.store.tables import read_table
from capstudy.systems.stored import DECODES

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    decodes = read_table(snakemake.input.decodes, DECODES)
    decodes = decodes[decodes["beam"] == snakemake.params.beam]
    for split, file in snakemake.output.items():
        rows = decodes[decodes["split"] == split]
        write_results(file, dict(zip(rows["image_id"], rows["caption"], strict=True)))
