"""List the data's problems, for a spreadsheet."""

from typing import TYPE_CHECKING

from capstudy.data.stored import PROBLEMS
from capstudy.features.readable import CHECKED_IMAGES
from capstudy.graph.job import job
from capstudy.store.atomic import write_text
from capstudy.store.paths import snapshot_table
from capstudy.store.tables import read_table
from capstudy.study.run import frozen_plan
from capstudy.text.escaping import csv_text

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    manifest = frozen_plan(snakemake.wildcards.study).manifest
    columns, unreadable = ["kind", "item", "detail"], []
    problems = read_table(snapshot_table(manifest.snapshot, "problems"), PROBLEMS, columns)
    if manifest.looked_at:
        checked = read_table(snakemake.input.checked_images, CHECKED_IMAGES, ["path", "problem"])
        unreadable = [
            ("unreadable photograph", path, problem)
            for path, problem in checked.itertuples(index=False)
            if problem
        ]
    write_text(
        snakemake.output.problems,
        csv_text([columns, *problems.itertuples(index=False), *unreadable]),
    )
