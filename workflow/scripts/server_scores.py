"""Bring the test server's figures into results/."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.store.records import write_record
from capstudy.study.coco_server import SERVER_SCORES, server_scores

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    write_record(snakemake.output.scores, server_scores(snakemake.wildcards.study), SERVER_SCORES)
