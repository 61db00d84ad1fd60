"""Gather the folds' test images."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.stored import IMAGES, read_images
from capstudy.graph.job import job
from capstudy.store.tables import write_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    images = pd.concat((read_images(fold, "test") for fold in snakemake.input), ignore_index=True)
    write_table(snakemake.output.images, images, IMAGES)
