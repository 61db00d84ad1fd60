"""Train D-ME."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.maxent.settings import MaxEntTraining
from capstudy.systems.maxent.train import Examples, train_maxent
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.checkpoint import checkpoint_of
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    vocabulary = Vocabulary.load(snakemake.input.vocabulary)
    train, val = (
        Examples.of(
            read_split(snakemake.input[f"{split}_captions"]),
            vocabulary,
            plan.images(split).detections(vocabulary),
        )
        for split in ("train", "val")
    )
    seconds = plan.study.compute.checkpoint_seconds
    checkpoint = checkpoint_of(snakemake.output.weights, snakemake.input, snakemake.params, seconds)
    settings = MaxEntTraining(**snakemake.params.settings)
    model, history = train_maxent(settings, vocabulary, train, val, checkpoint)
    model.save(snakemake.output.weights)
    write_table(snakemake.output.history, history, HISTORY)
