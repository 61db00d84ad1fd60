"""Check that a pretrained model can run here, and note the megabytes of its weights."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.store.atomic import write_text
from capstudy.study.run import frozen_plan
from capstudy.systems.pretrained.loading import check_model
from capstudy.systems.pretrained.system import PretrainedSystem
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    system = plan.systems.of(PretrainedSystem)[snakemake.wildcards.system]
    megabytes = check_model(system, choose_device(plan.study.compute.device, snakemake.threads))
    write_text(snakemake.output.checked, f"{megabytes:.0f}\n")
