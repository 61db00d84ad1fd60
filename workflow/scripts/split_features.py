"""Order shared features as one split orders its images."""

from typing import TYPE_CHECKING

from capstudy.features.packs import gather
from capstudy.features.stored import FEATURES
from capstudy.graph.job import job
from capstudy.store.arrays import write_blocks
from capstudy.study.extractions import pack_rows
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    ids = plan.images(snakemake.wildcards.split).ids
    images = plan.planned_images().set_index("image_id", drop=False).loc[ids]
    rows = pack_rows(plan.extractions[snakemake.wildcards.feature].backbone, images)
    write_blocks(snakemake.output.features, gather(snakemake.input.packs, rows), FEATURES)
