"""Mark the detector's words that each image's own captions use."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.data.stored import read_split
from capstudy.features.detector.labels import mentions, read_attributes
from capstudy.features.stored import FEATURES
from capstudy.graph.job import job
from capstudy.store.arrays import write_array

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    used = (
        mentions(read_split(snakemake.input.captions), read_attributes(snakemake.input.words)) > 0
    )
    write_array(snakemake.output.features, used.astype(np.float16), FEATURES)
