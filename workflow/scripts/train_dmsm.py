"""Train the DMSM."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.features.stored import read_features
from capstudy.graph.job import job, log
from capstudy.store.records import write_record
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.reranked.dmsm.recall import recall
from capstudy.systems.reranked.dmsm.train import Pairs, train_dmsm
from capstudy.systems.reranked.settings import DmsmSettings
from capstudy.systems.reranked.stored import RECALL
from capstudy.training.checkpoint import checkpoint_of
from capstudy.training.device import choose_device
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="dmsm.training.batch_size"):
    study = frozen_plan(snakemake.wildcards.study).study
    device = choose_device(study.compute.device, snakemake.threads)
    train, val = (
        Pairs(
            read_split(snakemake.input[f"{split}_captions"]), read_features(snakemake.input[split])
        )
        for split in ("train", "val")
    )
    identity, seconds = (snakemake.input, snakemake.params), study.compute.checkpoint_seconds
    checkpoint = checkpoint_of(snakemake.output.weights, *identity, seconds)
    settings = DmsmSettings(**snakemake.params.settings)
    model, history = train_dmsm(settings, train, val, device, checkpoint)
    model.save(snakemake.output.weights)
    write_table(snakemake.output.history, history, HISTORY)
    retrieval = recall(model, val)
    log.info("Recall on validation: %s", retrieval)
    write_record(snakemake.output.recall, retrieval, RECALL)
