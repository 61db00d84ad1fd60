"""Consensus captions at the chosen k and m."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.data.stored import read_images, read_split
from capstudy.job import job
from capstudy.store.records import read_record
from capstudy.systems.retrieval.consensus import ConsensusFinder
from capstudy.systems.retrieval.stored import GRID_CHOICE, Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    train = read_split(snakemake.input.train)
    choice = read_record(snakemake.input.choice, GRID_CHOICE)
    neighbours = Neighbours.load(snakemake.input.neighbours).rows
    finder = ConsensusFinder(train, snakemake.params.similarity)
    chosen = finder.choose(neighbours, [choice["k"]], [choice["m"]]).ravel()
    image_ids = read_images(snakemake.input.images, snakemake.wildcards.split)["image_id"]
    captions = {image_id: train.texts[row] for image_id, row in zip(image_ids, chosen, strict=True)}
    write_results(snakemake.output.captions, captions)
