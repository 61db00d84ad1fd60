"""Count the training captions' words."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    captions = read_split(snakemake.input.captions)
    vocabulary = Vocabulary.from_captions(captions.tokens, snakemake.params.min_count)
    vocabulary.save(snakemake.output.vocabulary)
