"""Pick from a split's lists."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.job import job
from capstudy.store.records import read_record
from capstudy.systems.reranked.features import pick
from capstudy.systems.reranked.lists import read_lists
from capstudy.systems.reranked.stored import WEIGHTS

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    columns = {
        name: snakemake.input[f"column_{n}"] for n, name in enumerate(snakemake.params.scorers)
    }
    weights = read_record(snakemake.input.weights, WEIGHTS)["weights"]
    write_results(
        snakemake.output.captions, pick(read_lists(snakemake.input.lists, columns), weights)
    )
