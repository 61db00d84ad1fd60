"""Choose the detector's words."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.features.detector.labels import write_attributes
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    train = read_split(snakemake.input.captions)
    study = frozen_plan(snakemake.wildcards.study).study
    write_attributes(snakemake.output.words, train, study.detector.words, study.function_words)
