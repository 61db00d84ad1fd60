"""Compute something on the GPU, if a study needs one."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job, log
from capstudy.study.run import Run
from capstudy.systems.retrieval.settings import has_faiss_gpu

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    if Run.frozen().needs_gpu:
        from capstudy.training.device import try_gpu

        try_gpu()
        if has_faiss_gpu():
            from capstudy.systems.retrieval.neighbours import faiss_gpu_works

            if faiss_gpu_works():
                log.info("faiss searches on the GPU.")
    else:
        log.info("No study needs a GPU.")
