"""Decode every photograph once."""

from typing import TYPE_CHECKING

from capstudy.data.manifest import distinct_files
from capstudy.data.stored import IMAGES
from capstudy.features.readable import CHECKED_IMAGES, check_images, report_unreadable
from capstudy.graph.job import job
from capstudy.store.paths import snapshot_table
from capstudy.store.tables import read_table, write_table
from capstudy.study.run import Run

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plans = Run.frozen().using(snakemake.wildcards.images)
    survey = plans[0].manifest
    images = read_table(snapshot_table(survey.snapshot, "images"), IMAGES)
    checked = check_images(survey.root, distinct_files(images), snakemake.threads)
    report_unreadable(checked, skip=all(plan.study.data.skip_unreadable for plan in plans))
    write_table(snakemake.output.checked_images, checked, CHECKED_IMAGES)
