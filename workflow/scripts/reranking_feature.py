"""Score one shard of the lists with a rescorer."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.base import Rescorer
from capstudy.systems.reranked.lists import write_feature
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    model = plan.systems.of(Rescorer)[snakemake.wildcards.rescorer]
    score = model.rescorer(plan.images(snakemake.wildcards.split), device.type)
    write_feature(snakemake.output.feature, snakemake.input.lists, model.name, score)
