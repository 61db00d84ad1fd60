"""A record of each run that started jobs: its settings, its inputs and its software."""

import json
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from capstudy.data.manifest import split_fingerprints
from capstudy.data.settings import SPLITS
from capstudy.errors import InputError
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record
from capstudy.study.home import workflow_folder
from capstudy.study.plan import Plan
from capstudy.study.run import Run
from capstudy.study.stored import renamed

PROVENANCE = Format("provenance", 1)


def record_run(run: Run) -> None:
    now = datetime.now(UTC)
    shared = {
        "started": now.isoformat(timespec="seconds"),
        "command": sys.argv[1:],
        "commit": _commit(),
        "python": platform.python_version(),
        "packages": dict(sorted((str(own.name), own.version) for own in metadata.distributions())),
    }
    for plan in run.plans.values():
        path = plan.paths.run(f"{now:%Y%m%dT%H%M%S}")
        write_record(path, {**shared, "plan": plan.model_dump(mode="json")}, PROVENANCE)


def recorded_runs(present: Plan) -> Iterator[tuple[datetime, Plan]]:
    """When each earlier run of a study began, and its plan, from the first to the last."""
    pattern = Path(present.paths.run("*"))
    for file in sorted(pattern.parent.glob(pattern.name)):
        record = read_record(file, PROVENANCE)
        plan = Plan(**renamed(record["plan"], present.name), results=present.results)
        yield datetime.fromisoformat(record["started"]), plan


def with_image_keys(plan: Plan) -> Plan:
    """Release 0.1.0 had one fingerprint for all splits. It stands in if the snapshot is gone."""
    if plan.image_keys:
        return plan
    try:
        keys = split_fingerprints(plan.planned_images())
    except (InputError, OSError):
        keys = dict.fromkeys(SPLITS, plan.manifest.images)
    return plan.model_copy(update={"image_keys": keys})


def _commit() -> str | None:
    """Of the checkout, with `-dirty` if it has changes; or of the git URL that was installed."""
    with suppress(OSError, subprocess.CalledProcessError, KeyError, metadata.PackageNotFoundError):
        if (workflow_folder() / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.check_output(command, cwd=workflow_folder(), text=True).strip()
        origin = metadata.distribution("capstudy").read_text("direct_url.json") or "{}"
        return json.loads(origin)["vcs_info"]["commit_id"]
    return None
