"""Bring the test server's figures into results/."""

from typing import TYPE_CHECKING

from capstudy.job import job
from capstudy.store.records import write_record
from capstudy.study.test_server import SERVER_SCORES, server_scores

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    write_record(snakemake.output.scores, server_scores(snakemake.wildcards.study), SERVER_SCORES)
