"""Score one system's captions."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.data.results import read_results
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.metrics.statistics import Statistics, joined_signature
from capstudy.store.fingerprint import file_digest
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import study_scorer
from capstudy.text.cleaning import signature_field

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    scorer = study_scorer(
        plan,
        snakemake.input.references,
        snakemake.wildcards.get("split", "test"),
        snakemake.input.prepared,
        snakemake.input.training,
        snakemake.input.ratings,
    )
    captions, ids = (
        read_results(snakemake.input.captions),
        read_split(snakemake.input.references).image_ids,
    )
    statistics = scorer.statistics([captions[image_id] for image_id in ids])
    for path in snakemake.input.spice:
        statistics = statistics.merge(Statistics.load(path))
    if "cleaning" in snakemake.input.keys() and snakemake.wildcards.split == "test":  # noqa: SIM118
        cleaned = Results(plan).cleaned(plan.systems[snakemake.wildcards.system])
        signature = joined_signature(statistics.signature, signature_field(cleaned))
        statistics = replace(statistics, signature=signature)
    statistics.save(snakemake.output.statistics, file_digest(Path(snakemake.input.captions)))
