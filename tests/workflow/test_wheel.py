import shutil
import sys

import pytest
from graph import CHECKOUT, Workspace
from prerequisites import lacking


@pytest.fixture
def environment(tmp_path):
    """A new one, with the wheel and only what the wheel asks for."""
    here, folder = Workspace(CHECKOUT), tmp_path / "environment"
    here.call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    here.call("uv", "venv", "--python", sys.executable, folder)
    pinned = "--constraint", "envs/requirements.txt"
    install = "uv", "pip", "install", "--python", folder, *pinned, *tmp_path.glob("*.whl")
    # `make install` has left all of it in uv's cache, as a rule.
    if here.call(*install, "--offline", check=False).returncode:
        online = here.call(*install, check=False)
        if online.returncode:
            lacking(f"needs uv's cache or a package index: {online.stdout[-500:]}")
    yield folder
    shutil.rmtree(folder)


def test_the_wheel_runs_a_study_in_a_new_environment(environment, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    workspace = Workspace(tmp_path / "work")
    scenes = {"scenes": {"train": 20, "val": 5, "test": 5}}
    workspace.write_study(
        {"extends": "demo", "data": scenes, "image_vector": "frozen", "systems": ["1nn", "knn"]}
    )

    def call(*command):
        return workspace.call(*command, path=[environment / "bin"]).stdout

    assert str(environment) in call("python", "-c", "import capstudy; print(capstudy)")
    assert list(environment.glob("lib/*/site-packages/capstudy/human/page/judge.js"))
    call(*workspace.command("repetition"))
    assert [row["system"] for row in workspace.table("repetition")] == ["human", "1nn", "knn"]

    call("capstudy", "init", ".")
    assert (workspace.folder / "slurm/config.yaml").exists()
    config = "--cores", "2", "--config", "studies=tiny"
    assert "Nothing to be done" in call("snakemake", "repetition", *config)
    call("snakemake", *config)
    assert "knn" in (workspace.results / "report/index.html").read_text()
