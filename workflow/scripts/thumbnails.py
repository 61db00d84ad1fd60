"""Shrink the test images."""

from typing import TYPE_CHECKING

from capstudy.features.thumbnails import write_thumbnails
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    images = plan.images("test")
    write_thumbnails(snakemake.output.thumbnails, images.ids, images.files)
