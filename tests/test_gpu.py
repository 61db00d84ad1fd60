"""The GPU against the CPU."""

import faiss
import numpy as np
import pytest
import torch

from capstudy.gpu_check.agreement import CHECKS
from capstudy.gpu_check.stand_ins import StandIns
from capstudy.systems.retrieval.neighbours import nearest, try_faiss_gpu, unit_vectors
from capstudy.training.device import try_gpu

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]


def test_the_check_before_a_run_passes():
    assert try_gpu() is None


@pytest.mark.parametrize("name", CHECKS)
def test_each_path_agrees_with_the_cpu(name, tmp_path):
    differences = CHECKS[name](StandIns(tmp_path, small=True), torch.device("cuda"))
    assert {
        what: difference
        for what, difference in differences.items()
        if not difference.found <= difference.allowed
    } == {}


@pytest.mark.parametrize("k", [10, 2100])
def test_faiss(k):
    if not faiss.get_num_gpus():
        pytest.skip("needs faiss-gpu: make install-gpu")
    try_faiss_gpu()
    vectors = unit_vectors(np.random.default_rng(0).normal(size=(2500, 32)), [])
    cpu, gpu = (nearest(vectors[5:], vectors[:5], k, 1, gpu) for gpu in (False, True))
    np.testing.assert_allclose(gpu.cosines, cpu.cosines, atol=1e-5)
    assert np.array_equal(gpu.rows[:, :10], cpu.rows[:, :10])
