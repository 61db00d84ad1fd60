"""Ask a pretrained model or an endpoint about one shard of a split."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.prompted.answers import ANSWERS
from capstudy.systems.prompted.system import PromptedSystem

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="variants.{system}.batch_size"):
    plan, split = frozen_plan(snakemake.wildcards.study), snakemake.wildcards.split
    system, device = plan.systems.of(PromptedSystem)[snakemake.wildcards.system], "cpu"
    # An endpoint's job runs on the login node, which has no GPU.
    if system.hub_model:
        from capstudy.training.device import choose_device

        device = choose_device(plan.study.compute.device, snakemake.threads).type
    answers = system.answer_shard(plan.images(split), split, int(snakemake.wildcards.shard), device)
    write_table(snakemake.output.answers, answers, ANSWERS)
