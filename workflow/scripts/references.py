"""Choose a split's references, and write them for outside scorers too."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_references
from capstudy.data.sampling import sample_references
from capstudy.data.stored import CAPTIONS, SplitCaptions
from capstudy.graph.job import job
from capstudy.store.tables import read_table, write_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    table = read_table(snakemake.input.captions, CAPTIONS)
    if snakemake.params.kept:
        table = sample_references(table, snakemake.params.kept, snakemake.params.seed)
    write_table(snakemake.output.table, table, CAPTIONS)
    kept = SplitCaptions(table)
    write_references(snakemake.output.coco, dict(zip(kept.image_ids, kept.references, strict=True)))
