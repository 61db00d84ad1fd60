"""Do once what the metrics need for every system: the images' objects, and the shared vectors."""

from typing import TYPE_CHECKING

from capstudy.data.objects import read_objects
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.store.records import read_record, write_record
from capstudy.study.metric_inputs import FETCHED, PREPARED
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import study_scorer

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan, references = frozen_plan(snakemake.wildcards.study), snakemake.input.references
    prepared = read_record(snakemake.input.fetched, FETCHED)
    if files := plan.metric_inputs.objects:
        ids = read_split(references).image_ids
        prepared["objects"] = dict(zip(ids, read_objects(files).of(ids), strict=True))
    write_record(snakemake.output.prepared, prepared, PREPARED)
    if set(plan.study.evaluation.metrics) != {"judge"}:
        split = snakemake.wildcards.split
        study_scorer(plan, references, split, [snakemake.output.prepared]).prepare_vectors()
