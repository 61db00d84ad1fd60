"""Keep the images whose photographs can be read."""

from typing import TYPE_CHECKING

from capstudy.data.stored import IMAGES
from capstudy.errors import InputError
from capstudy.features.readable import CHECKED_IMAGES, readable, report_unreadable
from capstudy.graph.job import job
from capstudy.store.paths import snapshot_table
from capstudy.store.tables import read_table, write_table
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    images = read_table(snapshot_table(plan.manifest.snapshot, "images"), IMAGES)
    if plan.manifest.looked_at:
        checked = read_table(snakemake.input.checked_images, CHECKED_IMAGES)
        report_unreadable(checked, plan.study.data.skip_unreadable)
        images = images[images["path"].isin(readable(checked)["path"]) | (images["digest"] == "")]
    if empty := sorted(set(plan.manifest.looked_at) - set(images["split"])):
        raise InputError(f"No photograph of the {empty[0]} split can be read.")
    write_table(snakemake.output.images, images, IMAGES)
