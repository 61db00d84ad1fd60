"""A study's jobs with their keys, read from the Snakefile's rules, a user's own rules too."""

import inspect
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import InputFunctionException
from snakemake.iocontainers import Wildcards

from capstudy.errors import InputError
from capstudy.store.fingerprint import file_digest
from capstudy.store.keys import Job, Keys
from capstudy.store.paths import RESULTS, is_shared
from capstudy.study.plan import Plan
from capstudy.study.provenance import recorded_runs, with_image_keys
from capstudy.study.run import Run

# Before a rule's name, this names the rule that copies its outputs from an equal job.
COPY = "copy_"

# Their params come from files that no run record describes, so their past keys cannot be known.
_UNRECORDED = ("tally_judgments", "server_scores")

# What release 0.1.0 called a job's log. Some rules that have a job for each split had one for all.
_RELEASED_LOGS = {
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


class StudyJobs:
    """The jobs that one plan asks for. `past` says that it is the plan of an earlier run."""

    def __init__(self, workflow: Any, run: Run, plan: Plan, past: bool = False) -> None:
        self.workflow, self.run, self.past, self._stored = workflow, run, past, plan
        self.keys = Keys(plan.paths, self.producer, self._recover)
        # The rules name their files below results/, wherever the study's folder now lies.
        self.plan = with_image_keys(plan if plan.results == RESULTS else Plan(**plan.model_dump()))
        self.paths, self._jobs = self.plan.paths, dict[str, Job | None]()

    def within(self, files: Iterable[Any]) -> list[str]:
        """Those of the files that are in the study's folder, as paths from there."""
        prefix = f"{self.paths.folder}/"
        return [str(file).removeprefix(prefix) for file in files if str(file).startswith(prefix)]

    def targets(self) -> list[str]:
        return self.within(self.workflow.get_rule("all").input)

    def all_jobs(self) -> list[Job]:
        """Those of a whole run, and those whose results caption new images."""
        systems = map(self.plan.systems.__getitem__, self.plan.systems.for_new_images)
        models = (file for system in systems for file in system.dependencies())
        return self.keys.upstream([*self.targets(), *self.within(models)])

    def producer(self, name: str) -> Job | None:
        if name not in self._jobs:
            file, self._jobs[name] = f"{self.paths.folder}/{name}", None
            # The rules' functions look their study up in the run.
            present, self.run.plans[self.plan.name] = self.run.plans[self.plan.name], self.plan
            try:
                rules = (rule for rule in self.workflow.rules if rule.is_producer(file))
                rules = (rule for rule in rules if rule.name not in self._copying)
                for rule in sorted(rules, reverse=True):
                    # A rule for another family, or for a system that this plan lacks, raises.
                    with suppress(InputFunctionException, LookupError):
                        job = self._describe(rule, rule.get_wildcards(file))
                        self._jobs |= dict.fromkeys(job.outputs, job)
                        break
            finally:
                self.run.plans[self.plan.name] = present
        return self._jobs[name]

    @cached_property
    def _copying(self) -> set[str]:
        return {COPY + rule.name for rule in self.workflow.rules if rule.benchmark}

    def _describe(self, rule: Any, values: dict[str, str]) -> Job:
        inputs, wildcards = rule.expand_input(values)[0], Wildcards(fromdict=values)
        params = {
            name or str(number): value(wildcards) if callable(value) else value
            for number, (name, value) in enumerate(rule.params._allitems())
            # A param that is derived from the job's files or resources is no setting.
            if not callable(value) or len(inspect.signature(value).parameters) == 1
        }
        if self.past and rule.name in _UNRECORDED:
            params = {name: value for name, value in params.items() if name == "revision"}
        keys = {}
        for file in (str(file) for file in inputs if not file.is_ancient):
            (name,) = self.within([file]) or [file]
            if source := name != file and self.producer(name):
                keys[name] = source.key
            elif not is_shared(file):
                keys[name] = _contents(Path(file))
        return Job(
            rule.name,
            self.within(rule.expand_output(values)[0]),
            keys,
            json.loads(json.dumps(params, default=str)),
            self.within(file for file in inputs if file.is_ancient),
            next(iter(self.within(rule.expand_log(values))), ""),
            f"{values.get('study', '')}/".partition("/")[2],
        )

    @cached_property
    def _history(self) -> list[tuple[datetime, "StudyJobs"]]:
        """When each recorded run began, and its jobs. Runs of equal plans share those."""
        history: list[tuple[datetime, StudyJobs]] = []
        for started, plan in recorded_runs(self._stored):
            if not plan.image_keys and plan.manifest.images == self.plan.manifest.images:
                plan = plan.model_copy(update={"image_keys": self.plan.image_keys})
            same = (jobs for _, jobs in history if jobs._stored.model_dump() == plan.model_dump())
            jobs = next(same, None) or StudyJobs(self.workflow, self.run, plan, past=True)
            history.append((started, jobs))
        return history

    def _recover(self, job: Job) -> Job | None:
        """The job that made a result which has no key, as results of 0.1.0 have none.

        Unless the recorded runs agree about it, the time in its log says which of them made it.
        """
        candidates = []
        for started, jobs in self._history:
            with suppress(InputError):
                candidates.append((started, jobs.producer(job.outputs[0])))
        known = [(started, own) for started, own in candidates if own]
        released = any(not jobs.plan.extractions["frozen"].packs for _, jobs in self._history)
        if released and len({own.key for _, own in known}) == 1:
            return known[0][1]
        logged = self._logged(job)
        return next((own for at, own in reversed(known) if logged and at <= logged), None)

    def _logged(self, job: Job) -> datetime | None:
        earlier = (re.sub(new, old, job.log) for new, old in _RELEASED_LOGS.items())
        for name in dict.fromkeys([job.log, *earlier]):
            with suppress(OSError, ValueError):
                return datetime.fromisoformat(self.keys.file(name).read_text()[:19]).astimezone()
        return None


def _contents(path: Path) -> str:
    """The key of an input that no rule of the study makes."""
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return ",".join(file_digest(file) for file in files if file.exists())
