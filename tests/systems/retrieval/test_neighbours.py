import numpy as np
import pytest
import torch

from capstudy.errors import InputError
from capstudy.systems.retrieval import neighbours
from capstudy.systems.retrieval.neighbours import nearest, try_faiss_gpu, unit_vectors

VECTORS = unit_vectors(np.random.default_rng(0).normal(size=(900, 64)), [])
TRAIN, QUERIES = VECTORS[:300], VECTORS[300:]
FAISS = """
import os, resource, sys, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
get_num_gpus = lambda: 1
StandardGpuResources = object

class IndexFlatIP:
    def __init__(self, size): pass
    def add(self, vectors): pass
    def search(self, vectors, k):
        {}
        return None, vectors.argsort()[:, ::-1][:, :k]

index_cpu_to_gpu = lambda resources, device, index: index
"""
ABORT = "print('CUDA error 209 no kernel image', file=sys.stderr, flush=True); os.abort()"


@pytest.fixture
def faiss_does(tmp_path, monkeypatch):
    """Script what a search does in the faiss that child processes import."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("NVIDIA_TF32_OVERRIDE", raising=False)
    monkeypatch.setattr(neighbours.faiss, "StandardGpuResources", object, raising=False)
    neighbours.faiss_gpu_works.cache_clear()
    yield lambda statement: (tmp_path / "faiss.py").write_text(FAISS.format(statement))
    neighbours.faiss_gpu_works.cache_clear()


def assert_exact(found):
    cosines = QUERIES.astype(float) @ TRAIN.T.astype(float)
    expected = -np.sort(-cosines)[:, :5]
    np.testing.assert_allclose(found.cosines, expected, atol=1e-6)
    np.testing.assert_allclose(np.take_along_axis(cosines, found.rows, 1), expected, atol=1e-6)
    assert (found.rows.dtype, found.cosines.dtype) == (np.int64, np.float32)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [(ABORT, "no kernel image"), ("vectors = -vectors", "wrong neighbours")],
)
def test_a_faulty_faiss_gpu_is_reported(faiss_does, statement, reason):
    faiss_does(statement)
    with pytest.raises(InputError, match=reason):
        try_faiss_gpu()


def test_a_faiss_gpu_that_hangs_is_given_up(faiss_does, monkeypatch):
    faiss_does("time.sleep(60)")
    monkeypatch.setattr(neighbours, "_PROBE_SECONDS", 0.5)
    with pytest.raises(InputError, match="did not answer"):
        try_faiss_gpu()


@pytest.mark.parametrize(("override", "works"), [("0", True), ("1", False)])
def test_a_sound_faiss_gpu_is_used_unless_tf32_is_forced(faiss_does, monkeypatch, override, works):
    faiss_does("pass")
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", override)
    assert neighbours.faiss_gpu_works() == works


@pytest.mark.parametrize(("cuda", "used"), [(True, "gpu (torch)"), (False, "cpu (faiss)")])
def test_search_survives_a_faiss_gpu_that_aborts(faiss_does, monkeypatch, caplog, cuda, used):
    faiss_does(ABORT)
    by_torch = neighbours.nearest_by_torch
    monkeypatch.setattr(neighbours, "nearest_by_torch", lambda *args: by_torch(*args[:3], "cpu"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    with caplog.at_level("INFO", neighbours.log.name):
        assert_exact(nearest(TRAIN, QUERIES, 5, 1, gpu=True))
    assert "no kernel image" in caplog.text
    assert used in caplog.text


def test_a_build_for_the_cpu_is_not_probed(faiss_does, monkeypatch, caplog):
    faiss_does(ABORT)
    monkeypatch.delattr(neighbours.faiss, "StandardGpuResources")
    assert not neighbours.faiss_gpu_works()
    assert not caplog.text


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_torch_searches_exactly_on_a_gpu_that_allows_tf32(faiss_does, request):
    faiss_does(ABORT)
    torch.backends.cuda.matmul.allow_tf32 = True
    request.addfinalizer(lambda: setattr(torch.backends.cuda.matmul, "allow_tf32", False))
    assert_exact(nearest(TRAIN, QUERIES, 5, 1, gpu=True))
