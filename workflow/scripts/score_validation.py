"""Score one system on the validation images that it has captioned."""

from typing import TYPE_CHECKING

from capstudy.data.results import read_results
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import study_scorer

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    scorer = study_scorer(frozen_plan(snakemake.wildcards.study), snakemake.input.references, "val")
    captions = read_results(snakemake.input.captions)
    ids = read_split(snakemake.input.references).image_ids
    statistics = scorer.statistics([captions.get(image, "") for image in ids])
    statistics.subset([image in captions for image in ids]).save(snakemake.output.statistics)
