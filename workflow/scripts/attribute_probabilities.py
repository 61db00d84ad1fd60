"""Run the detector over one split."""

from functools import partial
from typing import TYPE_CHECKING

from capstudy.features.detector.bags import probabilities
from capstudy.features.detector.model import load_detector
from capstudy.features.detector.passes import open_bags, write_pass
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device
from capstudy.training.precision import fixed_bfloat16

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="detector.image_size"):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    detector = load_detector(snakemake.input.weights, plan.study.detector_backbone)
    split = snakemake.wildcards.split
    bags = open_bags(detector, snakemake.input.source, plan.manifest.root, split)
    bfloat16 = fixed_bfloat16(plan.paths.detector_precision(), device)
    detect = partial(probabilities, detector, bags, device, bfloat16=bfloat16)
    write_pass(plan.paths, "attributes", split, snakemake.params, range(len(bags)), detect)
