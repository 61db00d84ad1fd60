"""Choose a system's prompt."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.stored import read_split
from capstudy.graph.job import job, log
from capstudy.store.records import write_record
from capstudy.store.tables import read_table
from capstudy.study.run import frozen_plan
from capstudy.systems.prompted.answers import ANSWERS, PROMPT_CHOICE
from capstudy.systems.prompted.choice import choose_prompt

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    record = choose_prompt(
        pd.concat(read_table(shard, ANSWERS) for shard in snakemake.input.answers),
        read_split(snakemake.input.references),
        frozen_plan(snakemake.wildcards.study).study.language,
        snakemake.params.choose_by,
    )
    scores = ", ".join(f"{score:.1f}" for score in record["scores"])
    log.info("On %d validation images, the prompts score %s.", record["images"], scores)
    write_record(snakemake.output.choice, record, PROMPT_CHOICE)
