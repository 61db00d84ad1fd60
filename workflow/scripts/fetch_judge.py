"""Check the judge's model, put its files in the hub's cache, and note its weights' megabytes."""

from typing import TYPE_CHECKING

import torch

from capstudy.asking.local.loading import weight_bytes
from capstudy.asking.local.model import LocalModel
from capstudy.graph.job import job
from capstudy.store.atomic import write_text
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    judge = frozen_plan(snakemake.wildcards.study).judge
    assert isinstance(judge, LocalModel)
    judge.hub_model.fetch(weights=False)
    size = weight_bytes(judge, torch.device("cpu"))
    judge.hub_model.fetch(weights=True)
    write_text(snakemake.output.checked, f"{size / 1e6:.0f}\n")
