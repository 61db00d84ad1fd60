"""Run the detector over every split."""

from functools import partial
from typing import TYPE_CHECKING

from capstudy.features.detector.bags import probabilities
from capstudy.features.detector.model import load_detector
from capstudy.features.detector.passes import Work, write_pass
from capstudy.features.detector.sources import open_bags
from capstudy.job import job
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    detector = load_detector(snakemake.input.weights, plan.study.detector_backbone)

    def work(split: str) -> Work:
        bags = open_bags(detector, snakemake.input[split], plan.manifest.root, split)
        return range(len(bags)), partial(probabilities, detector, bags, device)

    write_pass(plan.paths, "attributes", snakemake.params, work)
