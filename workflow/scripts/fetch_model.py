"""Put a pretrained model's files in the hub's cache."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.base import Component

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    model = plan.systems.of(Component)[snakemake.wildcards.system].hub_model
    assert model is not None
    model.fetch(snakemake.params.weights)
