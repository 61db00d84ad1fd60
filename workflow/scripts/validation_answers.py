"""Gather a system's answers to its chosen prompt on the sample of validation images."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.results import write_results
from capstudy.graph.job import job
from capstudy.store.tables import read_table
from capstudy.study.run import frozen_plan
from capstudy.systems.prompted.answers import ANSWERS
from capstudy.systems.prompted.system import PromptedSystem

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    chosen = plan.systems.of(PromptedSystem)[snakemake.wildcards.system].chosen
    answers = pd.concat(read_table(shard, ANSWERS) for shard in snakemake.input.answers)
    chosen_answers = answers[answers["prompt"] == chosen]
    write_results(
        snakemake.output.captions,
        dict(zip(chosen_answers["image_id"], chosen_answers["text"], strict=True)),
    )
