"""D-ME's perplexity on both splits."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan
from capstudy.systems.maxent.model import MaxEnt
from capstudy.systems.maxent.train import Examples
from capstudy.systems.stored import PERPLEXITY, perplexity_of

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    model, perplexity = MaxEnt.load(snakemake.input.weights), {}
    for split in ("val", "test"):
        found = plan.images(split).detections(model.vocabulary)
        examples = Examples.of(
            read_split(snakemake.input[f"{split}_captions"]), model.vocabulary, found
        )
        captions, owners, _ = examples
        perplexity.update(
            perplexity_of(split, model.surprisals(*examples), captions.lengths, owners)
        )
    write_record(snakemake.output.perplexity, perplexity, PERPLEXITY)
