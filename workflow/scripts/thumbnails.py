"""Shrink the test images' photographs that are at hand."""

from typing import TYPE_CHECKING

from capstudy.data.stored import image_paths, read_images
from capstudy.features.thumbnails import write_thumbnails
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    images = read_images(snakemake.input.images, "test").query("digest != ''")
    files = image_paths(plan.manifest.root, images)
    write_thumbnails(snakemake.output.thumbnails, images["image_id"].tolist(), files)
