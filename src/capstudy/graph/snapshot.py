"""A study's jobs as its last run planned them, for the commands that work without Snakemake."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import capstudy
from capstudy import __version__
from capstudy.errors import InputError
from capstudy.graph.keys import Job, Keys
from capstudy.metrics.catalogue import METRICS
from capstudy.metrics.metric import Metric
from capstudy.store.fingerprint import file_digest
from capstudy.store.format import Format
from capstudy.store.paths import JUDGMENTS, RUN_STATE, SUBMISSIONS, StudyPaths
from capstudy.store.records import read_record, write_record
from capstudy.store.watched import watched_files
from capstudy.study.home import workflow_folder

if TYPE_CHECKING:
    from capstudy.graph.rules import StudyJobs

# The record's fields are capstudy (the version), jobs, targets and systems.
GRAPH = Format("graph", 1)
# graph (the digest of graph.json), and sources: when each file that planning read last changed.
_SOURCES = Format("sources", 1)


class Snapshot(NamedTuple):
    keys: Keys
    targets: list[str]
    # The files that complete each row of the tables.
    systems: dict[str, list[str]]

    @classmethod
    def of(cls, study: "StudyJobs") -> "Snapshot":
        paths = study.paths
        files = {
            system.name: study.within(
                [paths.captions(system.name, "test"), paths.scores(system.name, "test")]
            )
            for system in study.plan.rows
        }
        return cls(study.keys, study.targets(), files)


def save_snapshot(study: "StudyJobs") -> None:
    """Store the plan and the jobs that it asks for."""
    from capstudy.study.run import save_plan

    # Remove the old graph first, so that a new plan is never found beside an older plan's graph.
    Path(study.paths.graph()).unlink(missing_ok=True)
    save_plan(study.plan)
    save_graph(study)
    sources = {source: _last_change(source) for source in dict.fromkeys(_sources(study))}
    record = {"graph": file_digest(Path(study.paths.graph())), "sources": sources}
    write_record(_sources_file(study.paths), record, _SOURCES)


def save_graph(study: "StudyJobs") -> None:
    _, targets, systems = Snapshot.of(study)
    record = {"jobs": list(map(asdict, study.all_jobs())), "targets": targets, "systems": systems}
    write_record(study.keys.paths.graph(), {"capstudy": __version__, **record}, GRAPH)


def read_snapshot(paths: StudyPaths) -> Snapshot:
    record: dict[str, Any] = read_record(paths.graph(), GRAPH)
    jobs = (Job(**fields) for fields in record["jobs"])
    producers = {name: job for job in jobs for name in job.outputs}
    return Snapshot(Keys(paths, producers.get), record["targets"], record["systems"])


def is_untouched(paths: StudyPaths) -> bool:
    """Return whether planning the study again is known to give the stored jobs."""
    with suppress(InputError, OSError):
        record = read_record(_sources_file(paths), _SOURCES)
        unchanged = (_last_change(source) == time for source, time in record["sources"].items())
        return record["graph"] == file_digest(Path(paths.graph())) and all(unchanged)
    return False


def _sources_file(paths: StudyPaths) -> Path:
    return RUN_STATE / "sources" / f"{Path(paths.folder).name}.json"


def _sources(study: "StudyJobs") -> Iterator[str]:
    """Yield the files and folders that the plan was made from."""
    plan, settings = study.plan, study.plan.study
    data, split, root = settings.data, settings.split, plan.manifest.root
    yield from (
        "config",
        "Snakefile",
        "rules",
        str(workflow_folder() / "config"),
        capstudy.__file__,
    )
    yield from (str(folder / plan.name) for folder in (JUDGMENTS, SUBMISSIONS))
    backbones = (key for substudy in plan.with_substudies() for key in substudy.backbone_keys)
    yield from filter(None, (backbone.folder or backbone.path for backbone in backbones))
    yield from (os.path.expanduser(outside.results) for outside in settings.outside)  # noqa: PTH111
    tables = [subset.file for claim in plan.claims.values() for subset in claim.subsets]
    tables += [grouping.file for grouping in settings.evaluation.by]
    yield from (str(Path(file).expanduser()) for file in tables if file)
    yield from (image_set.folder for image_set in plan.submission.values())
    if not data.scenes:
        captions = [data.captions] if isinstance(data.captions, str) else data.captions or ()
        for name in filter(
            None, [*captions, data.photographs, split.file, split.train, split.val, split.test]
        ):
            yield from (name, str(Path(root, Path(name).expanduser())))
        given = Path(plan.remembered_data or data.path or root).expanduser()
        yield from [str(given), root] if plan.manifest.looked_at or plan.pictured else [str(given)]
    plugins = (plugin for each in plan.with_substudies() for plugin in each.plugins.values())
    yield from (str(file) for plugin in plugins for file in plugin.watched_files())
    for metric in plan.metric_plugins:
        yield from map(str, watched_files(METRICS.load(metric.name), Metric))
    # Add the modules that define users' classes, and any other module that was imported from the
    # working folder.
    targets = [plugin.target for plugin in plan.plugins.values()] + [
        metric.name for metric in plan.metric_plugins
    ]
    named = {target.partition(":")[0] for target in targets}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if module else None
        if file and (name in named or Path(file).parent == Path.cwd()):
            yield file


def _last_change(source: str) -> int:
    """Return when anything at or below a path was last written, renamed or removed."""
    latest = 0
    below = (
        Path(top, name)
        for top, inner, files in os.walk(source, followlinks=False)
        for name in (*inner, *files)
    )
    for path in (Path(source), *below):
        with suppress(OSError):
            latest = max(latest, path.stat().st_ctime_ns)
    return latest
