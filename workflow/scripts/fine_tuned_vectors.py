"""Extract image vectors with the detector's backbone, or regions if the rule gives a grid."""

from functools import partial
from typing import TYPE_CHECKING

from capstudy.features.detector.model import load_detector
from capstudy.features.detector.passes import write_pass
from capstudy.features.extraction import vectors_or_regions
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device
from capstudy.training.precision import fixed_bfloat16

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    backbone = load_detector(snakemake.input.weights, plan.study.detector_backbone).backbone
    assert backbone is not None
    bfloat16 = fixed_bfloat16(plan.paths.detector_precision(), device)
    extract = partial(vectors_or_regions, backbone, snakemake.params.grid, device, bfloat16)
    feature = "fine-tuned-regions" if snakemake.params.grid else "fine-tuned"
    split = snakemake.wildcards.split
    write_pass(plan.paths, feature, split, snakemake.params, plan.images(split).files, extract)
