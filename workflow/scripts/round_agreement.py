"""Compare the metrics with the judges of the study's rounds."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.analysis.stored import ROUND_AGREEMENT
from capstudy.graph.job import job
from capstudy.human.metric_agreement import round_agreements
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    results = Results(frozen_plan(snakemake.wildcards.study), declared=snakemake.input)
    write_record(snakemake.output.agreement, {"all": round_agreements(results)}, ROUND_AGREEMENT)
