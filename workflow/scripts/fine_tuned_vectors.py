"""Extract image vectors with the detector's backbone, or regions if the rule gives a grid."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.data.settings import SPLITS
from capstudy.data.stored import image_paths, read_images
from capstudy.features.detector.model import load_detector
from capstudy.features.extraction import vectors_or_regions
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
    backbone = load_detector(snakemake.input.weights, plan.study.detector_backbone).backbone
    assert backbone is not None
    extract = partial(vectors_or_regions, backbone, snakemake.params.grid, device)
    folder = Path(snakemake.output.train).with_name(f"{snakemake.rule}.parts")
    with kept_parts(folder, job_identity(snakemake.input, snakemake.params)) as parts:
        for split in SPLITS:
            paths = image_paths(plan.manifest.root, read_images(snakemake.input.images, split))
            write_blocks(snakemake.output[split], parts.blocks(split, paths, extract), FEATURES)
