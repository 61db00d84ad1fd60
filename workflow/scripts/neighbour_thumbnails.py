"""Shrink the training photographs that are nearest to a test image."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.data.stored import image_paths, read_images
from capstudy.features.thumbnails import write_thumbnails
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.stored import NEIGHBOURS_SHOWN, Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    rows = np.unique(Neighbours.load(snakemake.input.neighbours).rows[:, :NEIGHBOURS_SHOWN])
    images = read_images(snakemake.input.images, "train").loc[rows]
    paths = image_paths(frozen_plan(snakemake.wildcards.study).manifest.root, images)
    write_thumbnails(snakemake.output.thumbnails, images["image_id"].tolist(), paths, side=144)
