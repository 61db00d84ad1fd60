import zipfile
from pathlib import Path

import pytest

from capstudy.errors import InputError
from capstudy.metrics import corenlp


@pytest.fixture
def fetch(tmp_path, monkeypatch, served):
    """Fetch an archive of the given jars into an empty cache."""
    monkeypatch.setenv("CAPSTUDY_CACHE", str(tmp_path / "cache"))

    def fetch(*jars):
        with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
            for name, jar in zip(corenlp.JARS, jars, strict=True):
                archive.write(jar, f"{corenlp.RELEASE}/{name}")
        return corenlp.corenlp_jars(address=f"{served}/release.zip")

    zipfile.ZipFile(tmp_path / "other.jar", "w").close()
    return fetch


def test_an_unknown_archive_is_refused_and_nothing_is_kept(fetch, tmp_path):
    with pytest.raises(InputError, match="has the wrong checksum"):
        fetch(tmp_path / "other.jar", tmp_path / "other.jar")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_the_released_jars_are_accepted_only_together(fetch, tmp_path, spice):
    code, models = (Path(spice["corenlp"], name) for name in corenlp.JARS)
    with pytest.raises(InputError, match="has the wrong checksum"):
        fetch(code, tmp_path / "other.jar")
    sizes = [jar.stat().st_size for jar in (code, models)]
    assert [jar.stat().st_size for jar in fetch(code, models)] == sizes
