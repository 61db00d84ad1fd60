import os

import pytest

from capstudy.graph.owners import Owner, cancel_jobs_left_by


@pytest.mark.parametrize(("runs", "cancelled"), [(1, "--quiet 7\n"), (2, "")])
def test_a_run_cancels_the_folders_jobs_only_if_no_other_run_lives(
    tmp_path, monkeypatch, runs, cancelled
):
    record = tmp_path / "cancelled"
    record.touch()
    listing = f"echo '7 {tmp_path} rule_decode'; echo '8 /elsewhere rule_decode'"
    for name, body in {"squeue": listing, "scancel": f'echo "$@" > {record}'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CAPSTUDY_OWNER", "")
    monkeypatch.chdir(tmp_path)
    owners = [Owner.of_this_process() for _ in range(runs)]

    cancel_jobs_left_by(owners[0])

    assert record.read_text() == cancelled
