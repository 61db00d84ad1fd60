"""The data of the consensus map."""

from typing import TYPE_CHECKING

from capstudy.data.sampling import sample_images
from capstudy.data.stored import read_images, read_split
from capstudy.graph.job import job
from capstudy.store.records import read_record
from capstudy.store.tables import write_table
from capstudy.systems.retrieval.consensus import ConsensusFinder
from capstudy.systems.retrieval.example import lay_out_pool
from capstudy.systems.retrieval.similarity import similarities
from capstudy.systems.retrieval.stored import CONSENSUS_EXAMPLE, GRID_CHOICE, Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    train = read_split(snakemake.input.train)
    choice = read_record(snakemake.input.choice, GRID_CHOICE)
    image_ids = read_images(snakemake.input.images, "test")["image_id"].tolist()
    (image,) = sample_images(image_ids, 1, snakemake.params.seed, "consensus map")

    finder = ConsensusFinder(train, snakemake.params.similarity)
    pool = finder.pool(Neighbours.load(snakemake.input.neighbours).rows[image, : choice["k"]])
    example = lay_out_pool(similarities(finder.index, pool), choice["m"])
    example = example.assign(image_id=image_ids[image], caption=[train.texts[row] for row in pool])
    write_table(snakemake.output.example, example, CONSENSUS_EXAMPLE)
