"""One shard of D-ME's n-best lists. It needs no torch."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.base import LanguageModel
from capstudy.systems.reranked.lists import write_lists

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    model = plan.systems.of(LanguageModel)[snakemake.wildcards.lists]
    images = plan.images(snakemake.wildcards.split, int(snakemake.wildcards.shard))
    write_lists(snakemake.output.lists, model.n_best_lists(images, "cpu"))
