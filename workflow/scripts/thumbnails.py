"""Shrink the test photographs."""

from typing import TYPE_CHECKING

from capstudy.data.stored import image_paths, read_images
from capstudy.features.thumbnails import write_thumbnails
from capstudy.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    images = read_images(snakemake.input.images, "test")
    paths = image_paths(frozen_plan(snakemake.wildcards.study).manifest.root, images)
    write_thumbnails(snakemake.output.thumbnails, images["image_id"].tolist(), paths)
