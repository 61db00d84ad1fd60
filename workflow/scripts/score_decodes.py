"""Score everything that was decoded with one system."""

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from capstudy.graph.job import job
from capstudy.metrics.statistics import stacked
from capstudy.store.records import read_record
from capstudy.store.tables import read_table, write_table
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import study_scorer
from capstudy.systems.stored import DECODE_SCORES, DECODES, PERPLEXITY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    rows, on_test = [], []
    for split in plan.held_out:
        scorer = study_scorer(plan, snakemake.input[split], split)
        for path, record in zip_longest(snakemake.input.decodes, snakemake.input.perplexities):
            decodes = read_table(path, DECODES)
            perplexity = {"perplexity": read_record(record, PERPLEXITY)[split]} if record else {}
            for beam, found in decodes[decodes["split"] == split].groupby("beam"):
                statistics = scorer.statistics(found["caption"].tolist())
                on_test += [statistics] if split == "test" else []
                what = {"member": Path(path).stem, "split": split, "beam": beam}
                rows.append({**what, **perplexity, **statistics.scores()})
    # The statistics are in the same order as the test rows of the table of scores.
    stacked(on_test).save(snakemake.output.statistics)
    write_table(snakemake.output.scores, pd.DataFrame(rows), DECODE_SCORES)
