"""The 1-nearest-neighbour baseline."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.data.stored import read_images, read_split
from capstudy.job import job
from capstudy.systems.retrieval.consensus import nearest_caption
from capstudy.systems.retrieval.stored import Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    train = read_split(snakemake.input.train)
    image_ids = read_images(snakemake.input.images, snakemake.wildcards.split)["image_id"]
    nearest = zip(image_ids, Neighbours.load(snakemake.input.neighbours).rows[:, 0], strict=True)
    captions = {
        image: nearest_caption(train, row, snakemake.params.seed, image) for image, row in nearest
    }
    write_results(snakemake.output.captions, captions)
