"""Order shared features as each split orders its images."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.settings import SPLITS
from capstudy.data.stored import read_images
from capstudy.features.readable import CHECKED_IMAGES, readable
from capstudy.features.stored import FEATURES, gather
from capstudy.job import job
from capstudy.store.arrays import write_blocks
from capstudy.store.tables import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    stored = pd.Index(readable(read_table(snakemake.input.checked_images, CHECKED_IMAGES))["path"])
    for split in SPLITS:
        rows = stored.get_indexer(read_images(snakemake.input.images, split)["path"])
        write_blocks(snakemake.output[split], gather(snakemake.input.shards, rows), FEATURES)
