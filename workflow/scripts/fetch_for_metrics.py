"""Fetch and check the metrics' models and CHAIR's synonyms, and record the models' commits."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.metrics.embeddings.encoders import Encoder
from capstudy.metrics.mentions import read_synonyms
from capstudy.metrics.models import chosen_models
from capstudy.store.records import write_record
from capstudy.study.metric_inputs import FETCHED
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    evaluation = plan.study.evaluation
    if plan.study.computes("chair"):
        read_synonyms(next(iter(plan.metric_inputs.synonyms), None))
    models = chosen_models(evaluation.models)
    commits = {role: Encoder(models[role], "cpu").network.commit for role in plan.study.model_roles}
    write_record(snakemake.output.fetched, {"commits": commits}, FETCHED)
