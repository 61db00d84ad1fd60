"""The two working folders that release 0.1.0 left. Each test unpacks a copy of its own."""

import pytest
from release.released import FIXTURE, unpack


@pytest.fixture
def small(tmp_path):
    return unpack(FIXTURE / "small.tar.xz", tmp_path / "small", "small")


@pytest.fixture
def large(real_data, tmp_path):
    return unpack(real_data / "released/0.1.0.tar.gz", tmp_path / "large", "demo")


@pytest.fixture(params=["small", "large"])
def stored(request):
    return request.getfixturevalue(request.param)
