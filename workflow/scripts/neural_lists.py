"""One shard of a neural system's n-best lists."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.base import LanguageModel
from capstudy.systems.reranked.lists import write_lists
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="n_best.beam or search.beam for {lists}"):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    model = plan.systems.of(LanguageModel)[snakemake.wildcards.lists]
    images = plan.images(snakemake.wildcards.split, int(snakemake.wildcards.shard))
    write_lists(snakemake.output.lists, model.n_best_lists(images, device.type))
