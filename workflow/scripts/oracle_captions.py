"""Pick from the test lists with the references in hand."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.reranked.lists import read_lists
from capstudy.systems.reranked.tuning import oracle_captions

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    references = read_split(snakemake.input.references)
    captions = oracle_captions(
        lambda: read_lists(snakemake.input.lists, {}), references, snakemake.params.tune_for
    )
    written = map(frozen_plan(snakemake.wildcards.study).study.language.write, captions)
    write_results(snakemake.output.captions, dict(zip(references.image_ids, written, strict=True)))
