"""Keep the first pass's best few of one shard's lists, and add the costly features."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.reranked.lists import read_lists, write_lists
from capstudy.systems.reranked.system import RerankedSystem
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    system = plan.systems.of(RerankedSystem)[snakemake.wildcards.system]
    features = {
        name: snakemake.input[f"feature_{n}"] for n, name in enumerate(snakemake.params.scorers)
    }
    images, split = plan.images(snakemake.wildcards.split), snakemake.wildcards.split
    wanted = system.tuning_images(images.ids) if split == "val" else range(len(images.ids))
    parts = (
        part[part["image"].isin(wanted)] for part in read_lists(snakemake.input.lists, features)
    )
    write_lists(snakemake.output.lists, system.shortlisted(parts, images, device.type))
