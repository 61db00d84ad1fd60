"""Bring what the tables need of the judgments into results/."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.data.results import read_results
from capstudy.graph.job import job
from capstudy.human.summary import JUDGMENT_SUMMARY, summarise
from capstudy.store.records import write_record

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    captions = {
        Path(path).name.removesuffix(".test.json"): read_results(path) for path in snakemake.input
    }
    found = summarise(snakemake.wildcards.study, lambda system: captions.get(system, {}))
    write_record(snakemake.output.summary, found.model_dump(mode="json"), JUDGMENT_SUMMARY)
