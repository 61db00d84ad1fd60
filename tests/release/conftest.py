"""The working folders that the releases left. Each test unpacks a copy of its own."""

import pytest
from release.released import FIXTURE, unpack


@pytest.fixture
def small(tmp_path):
    return unpack(FIXTURE / "0.1.0/small.tar.xz", tmp_path / "small", "small")


@pytest.fixture
def large(real_data, tmp_path):
    return unpack(real_data / "released/0.1.0.tar.gz", tmp_path / "large", "demo")


@pytest.fixture(params=["small", "large"])
def stored(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def album(tmp_path):
    return unpack(FIXTURE / "0.2.0/album.tar.xz", tmp_path / "album", "album")


@pytest.fixture
def kept(real_data, tmp_path):
    return unpack(real_data / "released/0.2.0.tar.xz", tmp_path / "kept", "kept")
