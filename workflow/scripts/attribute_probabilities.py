"""Run the detector over every split."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.data.settings import SPLITS
from capstudy.features.detector.bags import probabilities
from capstudy.features.detector.model import load_detector
from capstudy.features.detector.sources import open_bags
from capstudy.features.stored import FEATURES
from capstudy.job import job
from capstudy.store.arrays import write_blocks
from capstudy.store.fingerprint import job_identity
from capstudy.store.parts import kept_parts
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    detector = load_detector(snakemake.input.weights, plan.study.detector_backbone)
    folder = Path(snakemake.output.train).with_name(f"{snakemake.rule}.parts")
    with kept_parts(folder, job_identity(snakemake.input, snakemake.params)) as parts:
        for split in SPLITS:
            bags = open_bags(detector, snakemake.input[split], plan.manifest.root, split)
            detect = partial(probabilities, detector, bags, device)
            blocks = parts.blocks(split, range(len(bags)), detect)
            write_blocks(snakemake.output[split], blocks, FEATURES)
