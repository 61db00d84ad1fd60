"""Choose the best point of a sweep."""

from typing import TYPE_CHECKING

from capstudy.analysis.results import Results
from capstudy.analysis.sweeps import choose_point
from capstudy.graph.job import job, log
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan
from capstudy.systems.sweeps.system import POINT_CHOICE, SweptSystem

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    system = plan.systems.of(SweptSystem)[snakemake.wildcards.system]
    record = choose_point(Results(plan, declared=snakemake.input), system)
    log.info(record["remarks"][0])
    write_record(snakemake.output.choice, record, POINT_CHOICE)
