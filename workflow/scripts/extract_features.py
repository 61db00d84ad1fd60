"""Extract one shard of vectors, and of regions if the rule asks for them."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.data.stored import image_paths
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.extraction import extract
from capstudy.features.readable import CHECKED_IMAGES, readable
from capstudy.features.stored import FEATURES
from capstudy.job import job
from capstudy.store.arrays import write_array
from capstudy.store.tables import read_table
from capstudy.study.run import Run
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    wildcards = snakemake.wildcards
    plan, extraction = Run.frozen().extraction(wildcards.images, wildcards.backbone)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    checked = readable(read_table(snakemake.input.checked_images, CHECKED_IMAGES))
    rows = np.array_split(checked.index, plan.feature_shards)[int(wildcards.shard)]
    paths = image_paths(plan.manifest.root, checked.loc[rows])

    grid = int(wildcards.grid)
    vectors, regions = extract(load_backbone(extraction.backbone), paths, grid, device)
    write_array(snakemake.output.vectors, vectors, FEATURES)
    if grid:
        write_array(snakemake.output.regions, regions, FEATURES)
