"""Exact nearest training images by cosine (Devlin et al., section 2.3)."""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from capstudy.errors import InputError, first_few
from capstudy.systems.retrieval.by_torch import nearest_by_torch
from capstudy.systems.retrieval.stored import Neighbours

log = logging.getLogger(__name__)
_LARGEST_GPU_K = 2048
# faiss aborts its process on a card that its build has no kernels for, so a child tries it first.
_PROBE = """
import faiss, numpy
if not faiss.get_num_gpus():
    raise SystemExit("it sees none")
resources, vectors = faiss.StandardGpuResources(), numpy.eye(64, dtype="float32")
index = faiss.index_cpu_to_gpu(resources, 0, faiss.IndexFlatIP(64))
index.add(vectors)
if index.search(vectors, 2)[1][:, 0].tolist() != list(range(64)):
    raise SystemExit("it finds the wrong neighbours")
"""
_PROBE_SECONDS = 300


def unit_vectors(vectors: NDArray[Any], image_ids: Sequence[str]) -> NDArray[np.float32]:
    norms = np.linalg.norm(vectors.astype(np.float32, copy=False), axis=1, keepdims=True)
    if bad := np.flatnonzero(~(np.isfinite(norms) & (norms > 0))).tolist():
        raise InputError(
            f"The image vector of {first_few(image_ids[row] for row in bad)} is zero or not "
            "finite, so it has no cosine. Check the photograph and the backbone."
        )
    return (vectors / norms).astype(np.float32, copy=False)


def try_faiss_gpu() -> None:
    """Raise an `InputError` that says why, if faiss cannot search in float32 on the GPU."""
    if os.environ.get("NVIDIA_TF32_OVERRIDE", "0") != "0":
        raise InputError("NVIDIA_TF32_OVERRIDE is set, so faiss-gpu may search in TF32.")
    try:
        probe = [sys.executable, "-P", "-c", _PROBE]
        child = subprocess.run(probe, capture_output=True, text=True, timeout=_PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(f"faiss-gpu did not answer within {_PROBE_SECONDS} s.") from None
    if child.returncode:
        reason = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        raise InputError(f"faiss-gpu cannot search on a GPU here ({reason}).")


def nearest(
    train: NDArray[np.float32], queries: NDArray[np.float32], k: int, threads: int, gpu: bool
) -> Neighbours:
    """Find the k nearest rows of `train` for each query. Both hold unit vectors.

    With `gpu`, the first of these that works is used: faiss on the GPU, torch on the GPU, faiss on
    the CPU.
    """
    if k > len(train):
        log.warning("k = %d is clamped to the %d training images.", k, len(train))
        k = len(train)
    faiss.omp_set_num_threads(threads)
    index: faiss.Index = faiss.IndexFlatIP(train.shape[1])
    on_gpu = gpu and k <= _LARGEST_GPU_K and faiss_gpu_works()
    if on_gpu:
        resources = faiss.StandardGpuResources()
        index = faiss.index_cpu_to_gpu(resources, 0, index)
    elif gpu:
        import torch

        if torch.cuda.is_available():
            log.info("Device: gpu (torch)")
            return nearest_by_torch(train, queries, k, "cuda")
    log.info("Device: %s (faiss), threads: %d", "gpu" if on_gpu else "cpu", threads)
    index.add(train)
    cosines, rows = index.search(queries, k)
    return Neighbours(rows, cosines)


@cache
def faiss_gpu_works() -> bool:
    """Tell whether faiss can search on the GPU, and warn if a GPU build cannot.

    A build for the CPU alone is not tried, and gives no warning.
    """
    if not hasattr(faiss, "StandardGpuResources"):
        return False
    try:
        try_faiss_gpu()
    except InputError as error:
        log.warning("%s Neighbour search falls back to torch's GPU, or to the CPU.", error)
        return False
    return True
