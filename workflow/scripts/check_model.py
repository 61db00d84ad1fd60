"""Check that a pretrained model can run here, and note the megabytes of its weights."""

from typing import TYPE_CHECKING

from capstudy.asking.local.loading import check_model
from capstudy.graph.job import job
from capstudy.store.atomic import write_text
from capstudy.study.run import frozen_plan
from capstudy.systems.prompted.pretrained import PretrainedSystem
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    system = plan.systems.of(PretrainedSystem)[snakemake.wildcards.system]
    device = choose_device(plan.study.compute.device, snakemake.threads)
    megabytes = check_model(system.model, device)
    write_text(snakemake.output.checked, f"{megabytes:.0f}\n")
