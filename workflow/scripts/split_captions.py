"""Keep the captions of one split's images."""

from typing import TYPE_CHECKING

from capstudy.data.stored import CAPTIONS, read_images
from capstudy.graph.job import job
from capstudy.store.paths import snapshot_table
from capstudy.store.tables import read_table, write_table
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    split = snakemake.wildcards.split
    snapshot = frozen_plan(snakemake.wildcards.study).manifest.snapshot
    captions = read_table(snapshot_table(snapshot, f"captions.{split}"), CAPTIONS)
    kept = captions["image_id"].isin(read_images(snakemake.input.images, split)["image_id"])
    write_table(snakemake.output.captions, captions[kept], CAPTIONS)
