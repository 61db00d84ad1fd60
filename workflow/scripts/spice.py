"""Score one system's captions with SPICE."""

from typing import TYPE_CHECKING

from capstudy.data.results import read_results
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.metrics.scoring import Scorer
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    evaluation = frozen_plan(snakemake.wildcards.study).study.evaluation
    references = read_split(snakemake.input.references)
    captions = read_results(snakemake.input.captions)
    scorer = Scorer(
        references.by_image(references.texts),
        ["spice"],
        snakemake.params.official,
        ids=references.image_ids,
        java=evaluation.java,
        corenlp=evaluation.corenlp,
        threads=snakemake.threads,
    )
    statistics = scorer.statistics([captions[image_id] for image_id in references.image_ids])
    statistics.save(snakemake.output.statistics)
