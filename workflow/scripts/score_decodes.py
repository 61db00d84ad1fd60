"""Score everything that was decoded with one variant."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.stored import read_split
from capstudy.job import job
from capstudy.metrics.scoring import Scorer
from capstudy.metrics.statistics import stacked
from capstudy.store.records import read_record
from capstudy.store.tables import read_table, write_table
from capstudy.systems.stored import DECODE_SCORES, DECODES, PERPLEXITY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    rows, on_test = [], []
    for split in ("val", "test"):
        references = read_split(snakemake.input[split])
        scorer = Scorer(references.by_image(references.texts), **snakemake.params.scoring)
        for path, record in zip(snakemake.input.decodes, snakemake.input.perplexities, strict=True):
            decodes = read_table(path, DECODES)
            perplexity = read_record(record, PERPLEXITY)[split]
            for beam, found in decodes[decodes["split"] == split].groupby("beam"):
                statistics = scorer.statistics(found["caption"].tolist())
                on_test += [statistics] if split == "test" else []
                what = {"member": Path(path).stem, "split": split, "beam": beam}
                rows.append({**what, "perplexity": perplexity, **statistics.scores()})
    # In the order of the table's test rows.
    stacked(on_test).save(snakemake.output.statistics)
    write_table(snakemake.output.scores, pd.DataFrame(rows), DECODE_SCORES)
