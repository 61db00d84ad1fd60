"""Brings what earlier releases stored up to date. No other module knows of those releases.

A study is migrated when a command first opens it. Each step replaces one file at a time, and the
study's plan is written last, so a migration that is killed is simply done again. Migration changes
nothing under judgments/, and no stored answer.
"""

import atexit
import errno
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from capstudy.data.manifest import split_fingerprints
from capstudy.data.settings import SPLITS
from capstudy.errors import InputError, ending_with_message
from capstudy.features.packs import PACK_LIST, shard_count
from capstudy.features.readable import CHECKED_IMAGES, readable
from capstudy.graph.keys import KEY, Job, Keys
from capstudy.graph.owners import may_be_in_use
from capstudy.graph.snapshot import GRAPH, save_graph
from capstudy.human.summary import JUDGMENT_SUMMARY, Summary
from capstudy.store.atomic import StrPath
from capstudy.store.damage import read_cache, reading
from capstudy.store.fingerprint import file_digest, fingerprint
from capstudy.store.format import Format
from capstudy.store.paths import RESULTS, BackbonePaths, StudyPaths, portable, stored_studies
from capstudy.store.records import read_record, write_record
from capstudy.store.tables import read_table
from capstudy.study.files import load_study
from capstudy.study.home import workflow_folder
from capstudy.study.human import RoundSettings
from capstudy.study.issued import IssuedRound
from capstudy.study.papers import papers
from capstudy.study.plan import Plan
from capstudy.study.provenance import PROVENANCE
from capstudy.study.run import Run, save_plan, saved_plan
from capstudy.study.site import Site
from capstudy.study.stored import PLAN, renamed
from capstudy.systems.prompted.pretrained import PretrainedSystem
from capstudy.training.stored import PRECISION

log = logging.getLogger(__name__)

# The stages' revisions in 0.1.0, whose plans do not hold them. All the others were 1.
_REVISIONS_OF_0_1 = {"retrieval": 2, "lists": 2}
# These rules' params come from files that no run's record describes, so their keys are not known.
_UNRECORDED = ("tally_judgments", "server_scores")
# Patterns that turn a log's present name into its name in 0.1.0. Some rules that now have a job for
# each split then had one job for all.
_LOGS_OF_0_1 = {
    r"\.(train|val|test|calibration)\.log$": ".log",
    r"(consensus_captions|nearest_captions|maxent_lists)\..+(\.(val|test)\.)": r"\1\2",
    r"dmsm_feature(\..+)\.dmsm\.": r"dmsm_column\1.",
    "neural_feature": "neural_column",
    "oracle_captions": "ceiling_captions",
    "score_oracle": "score_ceiling",
    "attention_weights": "glances",
    "first_divergence": "partings",
    "submission_archive": "submission_entry",
}
_QUARTER_HOUR = timedelta(minutes=15)
_TIME_ZONES = [quarters * _QUARTER_HOUR for quarters in range(-12 * 4, 14 * 4 + 1)]


class FolderInUseError(InputError):
    """A run of an earlier release may still be going, and would fail in a migrated folder."""


def migrate_for_run(studies: Collection[str]) -> None:
    """Migrate these studies, and any other that can be, since a run may copy its results."""
    for study in stored_studies():
        with suppress(*() if study in studies else (InputError,)):
            _migrate_in_place(study, RESULTS)


def _migrate_in_place(study: str, results: Path) -> None:
    try:
        migrate(study, results)
    except OSError as error:
        raise InputError(
            f"{results / study} must be brought up to date, but it cannot be written to "
            f"({error.strerror}). Work in a copy of it."
        ) from None


def open_plan(study: str, results: StrPath = RESULTS, to_write: bool = False) -> Plan:
    """Return the plan of a stored study or substudy, for a command that runs no job."""
    name = study.partition("/")[0]
    if to_write:
        _migrate_in_place(name, Path(results))
    return saved_plan(study, results if to_write else results_to_read(name, Path(results)))


def results_to_read(study: str, results: Path = RESULTS) -> Path:
    """Migrate a study and return the results folder.

    If that folder is read-only, or a run is using it, return a migrated mirror instead.
    """
    try:
        migrate(study, results)
        return results
    except FolderInUseError:
        pass
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
    migrate(study, mirror := _mirror(results.absolute()))
    return mirror


def migrate(study: str, results: Path) -> None:
    paths = StudyPaths(study, results)
    if not _is_version_1(Path(paths.plan())):
        return
    with chdir(results.absolute().parent):
        if may_be_in_use():
            raise FolderInUseError(
                f"{paths.folder} must be brought up to date, but a run has locked its folder. Wait "
                "for that run. If it has ended, run: snakemake --unlock"
            )
    record = read_record(paths.plan(), PLAN)
    log.info("Bringing %s up to date from capstudy %s.", paths.folder, record["capstudy"])
    _make_packs_of_shards(results)
    plan = _present_plan(renamed(record, study), results)
    _complete_keys(paths)
    # Verdicts in the first format had intervals that were too narrow. They are worked out again.
    if _is_version_1(Path(paths.verdicts())):
        Path(paths.verdicts()).unlink()
    if Path(paths.graph()).exists() and record["capstudy"] != "0.1.0":
        graph = read_record(paths.graph(), GRAPH)
        graph.pop("sources", None)
        write_record(paths.graph(), graph, GRAPH)
    else:
        _recover_keys_apart(study, results)
    _fix_precisions(plan)
    # These caches and the frozen runs held absolute paths and dates, and are now kept elsewhere.
    for digests in results.glob("_*/digests*.json"):
        digests.unlink(missing_ok=True)
    shutil.rmtree(results / "_runs", ignore_errors=True)
    # A renamed study keeps its earlier name in its plan, which says where its judgments are.
    save_plan(plan, made_as=record["name"])


def _is_version_1(file: Path) -> bool:
    if not file.exists():
        return False
    with reading(file):
        return bool(json.loads(file.read_bytes())["version"] == "1")


@cache
def _mirror(results: Path) -> Path:
    """Make a temporary tree of links to the results' files, which lasts until this process ends."""
    mirror = Path(tempfile.mkdtemp(prefix="capstudy-"), RESULTS)
    atexit.register(shutil.rmtree, mirror.parent, ignore_errors=True)
    for folder, _, names in os.walk(results, followlinks=True):
        (mirrored := mirror / Path(folder).relative_to(results)).mkdir()
        for name in names:
            (mirrored / name).symlink_to(Path(folder, name))
    return mirror


def _present_plan(record: Mapping[str, Any], results: Path) -> Plan:
    """Convert a record in format 1 to a plan in the present format."""
    plan = Plan(**_present_fields(record, results), results=results)
    if plan.image_keys:
        return plan
    # 0.1.0 had one fingerprint for all the splits. It stands in if the data's snapshot is gone.
    image_keys = dict.fromkeys(SPLITS, plan.manifest.images)
    with suppress(InputError, OSError):
        image_keys = split_fingerprints(plan.planned_images())
    return plan.model_copy(update={"image_keys": image_keys})


def _present_fields(record: Mapping[str, Any], results: Path) -> dict[str, Any]:
    manifest = record.get("survey") or record["manifest"]
    substudies = record.get("substudies", {})
    return {
        "revisions": _REVISIONS_OF_0_1,
        "image_keys": {},
        **record,
        "manifest": {**manifest, "root": portable(manifest["root"])},
        "remembered_data": record["remembered_data"] and portable(record["remembered_data"]),
        "study": {**record["study"], "papers": _papers_named(record["name"])},
        "issued": _issued_rounds(StudyPaths(record["name"], results)),
        "substudies": {name: _present_fields(below, results) for name, below in substudies.items()},
    }


def _papers_named(study: str) -> Sequence[str]:
    """Return the papers that a study's file names now. Earlier, every study listed them all."""
    with suppress(InputError):
        return load_study(study.partition("/")[0]).papers
    return list(papers())


def _issued_rounds(paths: StudyPaths) -> dict[str, IssuedRound]:
    """Describe a study's issued rounds from its count of their judgments."""
    rounds = []
    with suppress(InputError):
        rounds = Summary(**read_record(paths.judgments(), JUDGMENT_SUMMARY)).rounds
    return {
        each.name: IssuedRound(
            RoundSettings(protocols=(*each.sizes,), systems=(*each.systems,), against=each.against),
            any(tally.judges or tally.dropped for tally in each.tallies.values()),
        )
        for each in rounds
    }


def _make_packs_of_shards(results: Path) -> None:
    """Move the shards of features that 0.1.0 stored into packs.

    0.1.0 cut a data set's readable images into equal shards, and kept features by data set.
    """
    for file in sorted(results.glob("_features/*/*/grid-*/shard-*.safetensors")):
        grid, backbone, data_set = file.parents[0], file.parents[1], file.parents[2]
        number, part, _ = file.name.removeprefix("shard-").split(".")
        table = data_set / "photographs.parquet"
        if (checked := read_cache(table, lambda path: read_table(path, CHECKED_IMAGES))) is None:
            continue
        shards = np.array_split(readable(checked)["digest"].to_numpy(), shard_count(len(checked)))
        name = fingerprint(digests := shards[int(number)].tolist())
        write_record(results / f"_features/packs/{name}.json", {"digests": digests}, PACK_LIST)
        packs = BackbonePaths(backbone.name, results)
        pack = Path(packs.pack(grid.name.removeprefix("grid-"), name, part))
        pack.parent.mkdir(parents=True, exist_ok=True)
        file.replace(pack)


def _complete_keys(paths: StudyPaths) -> None:
    """Add the missing digests to the keys of 0.2.0, and remove its records of unfinished jobs.

    0.2.0 identified a large output by its size alone, and kept unfinished jobs among the keys.
    """
    for file in Path(paths.key("*")).parent.rglob("*.json"):
        record = {}
        with suppress(InputError):
            record = read_record(file, Format(KEY.name, 1)) if _is_version_1(file) else {}
        if record.get("state", "done") != "done":
            file.unlink()
        elif record:
            digests, sizes = {}, {}
            for name, signature in record["files"].items():
                if (output := Path(paths.folder, name)).is_file():
                    sizes[name] = output.stat().st_size
                    is_whole = signature == f"{sizes[name]} bytes"
                    digests[name] = file_digest(output) if is_whole else signature
            kept = {field: record.get(field) for field in ("key", "job", "seconds")}
            write_record(file, {**kept, "files": digests, "sizes": sizes}, KEY)


def _fix_precisions(plan: Plan) -> None:
    """Record the precision that a study's jobs ran in, where their logs agree on it.

    0.2.0 chose a precision for each job, and the job's log says which its hardware gave it.
    """

    def fix(file: StrPath, logs: str) -> None:
        files = Path(logs).parent.glob(Path(logs).name)
        text = "".join(log.read_text(errors="replace") for log in files)
        found = set(re.findall(r"(with|without) support for bfloat16", text))
        if len(found) == 1:
            write_record(file, {"bfloat16": found == {"with"}}, PRECISION, overwrite=False)

    for each in plan.with_substudies():
        fix(each.paths.detector_precision(), each.paths.log("attribute_probabilities.*"))
        for backbone in each.backbone_keys.values():
            packs = BackbonePaths(backbone, plan.results)
            fix(packs.precision(), packs.log("grid-*"))
        for name, system in each.systems.of(PretrainedSystem).items():
            fix(system.model.store.precision, each.paths.log(f"ask_pretrained.{name}.*"))


def _recover_keys_apart(study: str, results: Path) -> None:
    """Run `_recover_keys` in another process.

    Recovering the keys reads the Snakefile, which cannot be done while Snakemake is reading it.
    """
    # Raise in this process if the folder is read-only, so that the caller can use a mirror.
    with tempfile.TemporaryFile(dir=StudyPaths(study, results).folder):
        pass
    command = [sys.executable, "-P", "-m", "capstudy.migrate", study, str(results)]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise InputError(finished.stderr.strip().removeprefix("Error: "))


def _recover_keys(study: str, results: Path) -> None:
    """Work out a study's keys from the records of its runs, because 0.1.0 stored none."""
    from capstudy.analysis.binned_scores import write_binned_scores
    from capstudy.analysis.results import Results
    from capstudy.claims.evidence import write_verdicts

    paths = StudyPaths(study, results)
    plan = _present_plan(renamed(read_record(paths.plan(), PLAN), study), results)
    runs = [(started, _jobs_of(past)) for started, past in _recorded_runs(plan)]
    keys, zones = Keys(paths), _possible_time_zones(paths, [started for started, _ in runs])
    for output in dict.fromkeys(name for _, jobs in runs for name in jobs):
        makers = [(started, jobs[output]) for started, jobs in runs if output in jobs]
        job = makers[0][1]
        is_there = any(keys.file(name).exists() for name in job.outputs)
        if is_there and not keys.record(job) and (maker := _maker(makers, paths, zones)):
            keys.finish(maker)
    # 0.1.0 did not store these two results, from which tables are now drawn.
    jobs = _jobs_of(plan, stores_graph=True)
    derived = {paths.overlap_scores(): write_binned_scores, paths.verdicts(): write_verdicts}
    for file, write in derived.items():
        job = jobs[str(Path(file).relative_to(paths.folder))]
        if not (Path(file).exists() and keys.record(job)) and not plan.metric_plugins:
            with suppress(InputError):
                write(Results(plan), Path(file))
                keys.finish(job)


_DESCRIBED: dict[str, dict[str, Job]] = {}


def _jobs_of(plan: Plan, stores_graph: bool = False) -> dict[str, Job]:
    """Return the jobs that a past plan asked for, by first output. Equal plans are read once."""
    from capstudy.graph.loading import rules_of
    from capstudy.graph.rules import StudyJobs

    class PastJobs(StudyJobs):
        def params(self, rule: Any, *arguments: Any) -> dict[str, Any]:
            params = super().params(rule, *arguments)
            return {"revision": params.get("revision")} if rule.name in _UNRECORDED else params

    identity = fingerprint(fields := plan.model_dump(mode="json"))
    if stores_graph or identity not in _DESCRIBED:
        run = Run(plans={plan.name: Plan(**fields)}, site=Site())
        with rules_of(run, workflow_folder() / "Snakefile") as workflow:
            study = PastJobs(workflow, run.plans[plan.name], plan.results)
            _DESCRIBED[identity] = {job.outputs[0]: job for job in study.all_jobs()}
            if stores_graph:
                save_graph(study)
    return _DESCRIBED[identity]


def _recorded_runs(present: Plan) -> Iterator[tuple[datetime, Plan]]:
    """Yield the start time and the plan of each earlier run of a study, oldest first."""
    for file in sorted(Path(present.paths.run("*")).parent.glob("*.json")):
        record = read_record(file, PROVENANCE)
        plan = _present_plan(renamed(record["plan"], present.name), present.results)
        if plan.manifest.images == present.manifest.images:
            plan = plan.model_copy(update={"image_keys": present.image_keys})
        yield datetime.fromisoformat(record["started"]), plan


def _maker(
    makers: list[tuple[datetime, Job]], paths: StudyPaths, zones: Iterable[timedelta]
) -> Job | None:
    """Return the job that made a result, or None if that cannot be told.

    If the runs planned it with different keys, the time in its log decides. The log has local
    times, so every possible time zone must lead to the same key.
    """
    if len({job.key for _, job in makers}) == 1:
        return makers[0][1]
    log = makers[0][1].log
    names = dict.fromkeys([log, *(re.sub(new, old, log) for new, old in _LOGS_OF_0_1.items())])
    times = (time for name in names for time in _logged_times(Path(paths.folder, name)))
    if not (logged := next(times, None)):
        return None
    found = [
        next((job for started, job in reversed(makers) if started <= logged - zone), None)
        for zone in zones
    ]
    return found[0] if len({job and job.key for job in found}) == 1 else None


def _logged_times(log: Path) -> list[datetime]:
    """Return the local time of each line of a log, marked as if it were in UTC."""
    text = log.read_text(errors="replace") if log.is_file() else ""
    stamps = re.findall(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", text, re.MULTILINE)
    return [datetime.fromisoformat(stamp).replace(tzinfo=UTC) for stamp in stamps]


def _possible_time_zones(paths: StudyPaths, starts: list[datetime]) -> list[timedelta]:
    """Return the offsets from UTC that fit the logs, which may come from another machine.

    A run's record has its start in UTC. No job began before the first run, and one began in the
    first quarter of an hour of the last.
    """
    logs = Path(paths.log("*")).parent.glob("*.log")
    began = [times[0] for log in logs if (times := _logged_times(log))]
    fitting = [
        zone
        for zone in (_TIME_ZONES if began and starts else ())
        if starts[0] <= min(began) - zone
        and any(starts[-1] <= time - zone < starts[-1] + _QUARTER_HOUR for time in began)
    ]
    return fitting or _TIME_ZONES


if __name__ == "__main__":
    with ending_with_message():
        _recover_keys(sys.argv[1], Path(sys.argv[2]))
