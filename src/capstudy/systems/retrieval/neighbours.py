"""Exact nearest training images by cosine (Devlin et al., section 2.3)."""

import logging
from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from capstudy.errors import InputError, first_few
from capstudy.systems.retrieval.stored import Neighbours

log = logging.getLogger(__name__)
_LARGEST_GPU_K = 2048


def unit_vectors(vectors: NDArray[Any], image_ids: Sequence[str]) -> NDArray[np.float32]:
    norms = np.linalg.norm(vectors.astype(np.float32, copy=False), axis=1, keepdims=True)
    if bad := np.flatnonzero(~(np.isfinite(norms) & (norms > 0))).tolist():
        raise InputError(
            f"The image vector of {first_few(image_ids[row] for row in bad)} is zero or not "
            "finite, so it has no cosine. Check the photograph and the backbone."
        )
    return (vectors / norms).astype(np.float32, copy=False)


def try_faiss_gpu() -> None:
    """faiss-gpu brings a CUDA of its own, which may fail where torch's works."""
    if not faiss.get_num_gpus():
        raise InputError("The study asks for a GPU, but faiss-gpu sees none. See docs/cluster.md.")
    try:
        nearest(np.eye(2, dtype=np.float32), np.eye(2, dtype=np.float32), 1, 1, gpu=True)
    except RuntimeError as error:
        raise InputError(f"faiss-gpu sees a GPU but cannot search on it: {error}") from None


def nearest(
    train: NDArray[np.float32], queries: NDArray[np.float32], k: int, threads: int, gpu: bool
) -> Neighbours:
    """The k nearest rows of `train` for each query. Both hold unit vectors."""
    if k > len(train):
        log.warning("k = %d is clamped to the %d training images.", k, len(train))
        k = len(train)
    faiss.omp_set_num_threads(threads)
    index: faiss.Index = faiss.IndexFlatIP(train.shape[1])
    on_gpu = gpu and faiss.get_num_gpus() > 0 and k <= _LARGEST_GPU_K
    if on_gpu:
        resources = faiss.StandardGpuResources()
        index = faiss.index_cpu_to_gpu(resources, 0, index)
    log.info("Device: %s (faiss), threads: %d", "gpu" if on_gpu else "cpu", threads)
    index.add(train)
    cosines, rows = index.search(queries, k)
    return Neighbours(rows, cosines)
