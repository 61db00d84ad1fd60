"""A record of each run that started jobs: its settings, its inputs and its software."""

import json
import platform
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata

from capstudy.store.format import Format
from capstudy.store.records import write_record
from capstudy.study.home import workflow_folder
from capstudy.study.run import Run

PROVENANCE = Format("provenance", 1)


def record_run(run: Run) -> None:
    now = datetime.now(UTC)
    shared = {
        "started": now.isoformat(timespec="seconds"),
        "command": [word.replace(str(workflow_folder()), "CAPSTUDY") for word in sys.argv[1:]],
        "commit": _commit(),
        "python": platform.python_version(),
        "packages": dict(
            sorted((str(package.name), package.version) for package in metadata.distributions())
        ),
    }
    for plan in run.plans.values():
        path = plan.paths.run(f"{now:%Y%m%dT%H%M%S}")
        write_record(path, {**shared, "plan": plan.model_dump(mode="json")}, PROVENANCE)


def _commit() -> str | None:
    """Find capstudy's commit: that of the checkout, or of the git URL that was installed.

    A checkout with changes has `-dirty` after its commit.
    """
    with suppress(OSError, subprocess.CalledProcessError, KeyError, metadata.PackageNotFoundError):
        if (workflow_folder() / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.check_output(command, cwd=workflow_folder(), text=True).strip()
        origin = metadata.distribution("capstudy").read_text("direct_url.json") or "{}"
        return json.loads(origin)["vcs_info"]["commit_id"]
    return None
