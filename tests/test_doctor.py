"""`capstudy doctor`, with scripted programs."""

import re
import shutil
import signal
import time
from functools import partial
from types import SimpleNamespace

import pytest
from graph import Workspace
from typer.testing import CliRunner

from capstudy.cli import doctor
from capstudy.cli.app import app
from capstudy.errors import InputError
from capstudy.graph.slurm import check_slurm
from capstudy.systems.retrieval import settings as retrieval_settings


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """PATH has no Slurm and no Java, and the caches are not there yet."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for variable in ("CAPSTUDY_CACHE", "HF_HOME", "TORCH_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return Workspace(tmp_path)


def install(workspace, name, script):
    (workspace.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}")
    (workspace.folder / "bin" / name).chmod(0o755)


def refuse(*_):
    raise InputError("It does not work.")


@pytest.fixture
def examine(workspace, monkeypatch):
    """Gives the names of the checks that failed, and all that was printed. The checks run in this
    process, as on a machine with no GPU on which only random weights can be had."""
    monkeypatch.chdir(workspace.folder)
    monkeypatch.setattr(doctor, "_in_child", doctor._attempt)
    probes = dict.fromkeys(["_torch", "_faiss", "_cache"], lambda *_: "fine")
    probes |= {"_gpu": refuse, "_weights": lambda backbone: backbone.is_random or refuse()}
    for name, probe in probes.items():
        monkeypatch.setattr(doctor, name, probe)

    def run(*arguments, **settings):
        workspace.write_study({"extends": "demo", **settings})
        (workspace.folder / "config/config.yaml").write_text("studies: [tiny]")
        result = CliRunner().invoke(app, ["doctor", *arguments], catch_exceptions=False)
        failed = re.findall(r"^FAIL (.*?): .*\n {5}\w", result.output, re.MULTILINE)
        assert result.exit_code == bool(failed), result.output
        return failed, result.output

    return run


def test_the_demo_needs_no_java_and_no_slurm_and_nothing_is_written(workspace):
    printed = workspace.call("capstudy", "doctor").stdout
    marks = {name: mark for mark, name in re.findall(r"^(\w+) +(.*?): ", printed, re.MULTILINE)}
    for name in ("Python", "study demo", "torch", "faiss", "disk", "cache HF_HOME"):
        assert marks[name] == "ok"
    assert marks["Java"] == marks["Slurm"] == "note"
    assert list(workspace.folder.rglob("*")) == [workspace.folder / "bin"]


def test_a_check_that_dies_or_hangs_is_reported(monkeypatch):
    passed, message = doctor._in_child(partial(signal.raise_signal, signal.SIGKILL))
    assert not passed
    assert "exit status -9" in message
    monkeypatch.setattr(doctor, "_CHECK_SECONDS", 0.1)
    passed, message = doctor._in_child(partial(time.sleep, 600))
    assert not passed
    assert "did not finish" in message


def test_a_faulty_study_is_named_and_the_machine_is_still_checked(examine):
    failed, printed = examine(image_vector="fine-tuned", detector={"mode": "frozen"})
    assert failed == ["study tiny"]
    assert "needs detector.mode: fine-tuned" in printed
    assert "ok   disk" in printed


def test_a_named_study_replaces_the_configured_ones(examine):
    failed, printed = examine("--study", "dmeo")
    assert failed == ["study dmeo"]
    assert "did you mean 'demo'" in printed
    assert "study tiny" not in printed


def install_slurm(workspace, config="MinJobAge = 300 sec", partitions="cpu gpu"):
    install(workspace, "sinfo", f"echo {partitions}")
    install(workspace, "scontrol", f"echo {config}")
    install(workspace, "sacct", "echo Connection refused >&2; exit 1")


@pytest.mark.parametrize(("partitions", "expected"), [("cpu gpu", []), ("cpu", ["GPU"])])
def test_a_study_that_needs_a_gpu_may_get_it_from_slurm(workspace, examine, partitions, expected):
    install_slurm(workspace, partitions=partitions)
    assert examine(compute={"device": "gpu"})[0] == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("MinJobAge = 10 sec", "forgets a job after 10 s"),
        ("AccountingStorageType = accounting_storage/slurmdbd", "sacct failed: Connection refused"),
    ],
)
def test_a_slurm_that_would_not_report_the_end_of_a_job_is_found(workspace, config, message):
    install_slurm(workspace, config)
    with pytest.raises(InputError, match=message):
        check_slurm("gpu")


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        ("gpu", ["torch on the GPU", "faiss on the GPU"]),
        ("auto", ["torch on the GPU"]),
        ("cpu", []),
    ],
)
def test_a_gpu_that_cannot_compute_stops_the_studies_that_use_it(
    examine, monkeypatch, device, expected
):
    monkeypatch.setattr(doctor, "_gpu", lambda: "V100")
    monkeypatch.setattr(doctor, "_torch_on_gpu", refuse)
    monkeypatch.setattr(doctor, "_faiss_on_gpu", refuse)
    monkeypatch.setattr(retrieval_settings, "has_faiss_gpu", lambda: True)
    assert examine(compute={"device": device})[0] == expected


@pytest.mark.parametrize(
    ("version", "evaluation", "expected"),
    [
        (None, {"scorer": "official"}, ["Java"]),
        ("17.0.1", {"scorer": "official"}, []),
        ("17.0.1", {"spice": True}, ["Java"]),
        ("1.8.0", {"spice": True}, []),
    ],
)
def test_java_is_held_to_what_the_study_needs(workspace, examine, version, evaluation, expected):
    if version:
        install(workspace, "java", f"echo 'openjdk version \"{version}\"' >&2")
    assert examine(evaluation=evaluation)[0] == expected


@pytest.mark.parametrize(
    ("systems", "expected"), [(["knn"], []), (["lstm-a3"], ["weights of a/b"])]
)
def test_the_detectors_weights_are_needed_only_if_a_system_uses_it(examine, systems, expected):
    detector = {"backbone": {"source": "huggingface", "name": "a/b"}}
    settings = {"extends": "flickr8k", "backbone": {"source": "builtin", "name": "small"}}
    assert examine(**settings, detector=detector, systems=systems)[0] == expected


def test_a_full_disk_and_a_file_in_the_folders_place_are_found(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        doctor._room(tmp_path / "file/results")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e6))
    with pytest.raises(InputError, match="only 5 MB"):
        doctor._room(tmp_path / "results")
