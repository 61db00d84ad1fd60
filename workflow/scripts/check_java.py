"""Start Java, and for SPICE find or fetch CoreNLP."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.graph.job import job, log
from capstudy.metrics.java import Java
from capstudy.metrics.spice import spice_jars
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    evaluation = frozen_plan(snakemake.wildcards.study).study.evaluation
    java = Java(evaluation.java)
    if snakemake.params.spice:
        spice_jars(java, evaluation.corenlp)
    log.info("Using Java %s at %s", java.version, java.program)
    Path(snakemake.output.checked).touch()
