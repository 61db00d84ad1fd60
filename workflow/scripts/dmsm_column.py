"""Score one shard of the lists with the DMSM."""

from functools import partial
from typing import TYPE_CHECKING

from capstudy.features.stored import read_features
from capstudy.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.reranked.dmsm.model import load_dmsm
from capstudy.systems.reranked.lists import write_feature
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    study = frozen_plan(snakemake.wildcards.study).study
    model = load_dmsm(snakemake.input.weights).to(
        choose_device(study.compute.device, snakemake.threads)
    )
    score = partial(model.similarity, read_features(snakemake.input.vectors))
    write_feature(snakemake.output.column, snakemake.input.lists, "dmsm", score)
