"""Search the training images for the images of a held-out split."""

from typing import TYPE_CHECKING

from capstudy.features.stored import read_features
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.neighbours import nearest, unit_vectors
from capstudy.systems.retrieval.settings import has_faiss_gpu

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    policy = plan.study.compute.device
    gpu = policy != "cpu" and has_faiss_gpu()
    train, queries = (
        unit_vectors(read_features(file), plan.images(split).ids)
        for file, split in [
            (snakemake.input.train, "train"),
            (snakemake.input.queries, snakemake.wildcards.split),
        ]
    )
    found = nearest(train, queries, snakemake.params.k, snakemake.threads, gpu)
    found.save(snakemake.output.neighbours)
