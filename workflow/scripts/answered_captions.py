"""Gather a system's answers on the test split."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.results import write_results
from capstudy.graph.job import job, log
from capstudy.store.records import write_record
from capstudy.store.tables import read_table
from capstudy.systems.prompted.answers import ANSWERS, FAULTS, describe_faults, faults_of

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    answers = pd.concat(read_table(shard, ANSWERS) for shard in snakemake.input.answers)
    images = answers["image_id"].tolist()
    faults = faults_of(images, answers)
    for line in describe_faults(faults):
        log.warning(line)
    write_record(snakemake.output.faults, faults, FAULTS)
    write_results(snakemake.output.captions, dict(zip(images, answers["text"], strict=True)))
