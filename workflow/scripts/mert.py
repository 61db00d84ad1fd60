"""Tune one system's weights."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.graph.job import job, log
from capstudy.store.records import write_record
from capstudy.systems.reranked.lists import count_candidates, read_lists
from capstudy.systems.reranked.settings import Mert
from capstudy.systems.reranked.stored import WEIGHTS
from capstudy.systems.reranked.tuning import tune

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    features = {
        name: snakemake.input[f"feature_{n}"] for n, name in enumerate(snakemake.params.scorers)
    }
    record = tune(
        read_lists(snakemake.input.lists, features),
        count_candidates(snakemake.input.lists),
        read_split(snakemake.input.references),
        Mert(**snakemake.params.settings),
        snakemake.params.length_only,
    )
    log.info("On validation, %(tune_for)s is %(validation).2f.", record)
    write_record(snakemake.output.weights, record, WEIGHTS)
