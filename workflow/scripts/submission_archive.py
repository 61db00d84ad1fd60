"""Gather the shards into the server's zip."""

from typing import TYPE_CHECKING

from capstudy.data.results import read_results
from capstudy.graph.job import job
from capstudy.study.coco_server import write_submission
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    sets = frozen_plan(snakemake.wildcards.study).submission
    captions = {
        part: {
            image: text
            for shard in snakemake.input[part]
            for image, text in read_results(shard).items()
        }
        for part in sets
    }
    write_submission(
        snakemake.output.archive,
        snakemake.params.name,
        captions,
        {part: image_set.paths() for part, image_set in sets.items()},
    )
