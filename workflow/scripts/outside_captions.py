"""Put an outside system's captions where every system's are."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.data.stored import read_images
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    captions = (
        frozen_plan(snakemake.wildcards.study).outside[snakemake.wildcards.outside].captions()
    )
    images = read_images(snakemake.input.images, "test")["image_id"]
    write_results(snakemake.output.captions, {i: captions[i] for i in images if i in captions})
