"""Search the training images for the validation and test images."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_images
from capstudy.features.stored import read_features
from capstudy.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.builds import has_faiss_gpu
from capstudy.systems.retrieval.neighbours import nearest, try_faiss_gpu, unit_vectors

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    policy = frozen_plan(snakemake.wildcards.study).study.compute.device
    gpu = policy != "cpu" and has_faiss_gpu()
    if gpu and policy == "gpu":
        try_faiss_gpu()
    vectors = {
        split: unit_vectors(
            read_features(snakemake.input[split]),
            read_images(snakemake.input.images, split)["image_id"].tolist(),
        )
        for split in ("train", "val", "test")
    }
    for split in ("val", "test"):
        found = nearest(
            vectors["train"], vectors[split], snakemake.params.k, snakemake.threads, gpu
        )
        found.save(snakemake.output[split])
