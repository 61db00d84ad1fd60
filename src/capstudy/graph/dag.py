"""The one place where capstudy changes Snakemake's choice of the jobs to run.

Snakemake judges a job by its files' dates and by the metadata in .snakemake/. Both are lost or
wrong in a copy of a study, and no option turns the dates off. So before Snakemake decides, this
module tells it which jobs are stale by their keys, and which jobs are "at rest": current, and not
to be looked at. Snakemake still decides the order, what a missing file needs, and whether to run
the jobs that have no key. docs/development.md says why its public interfaces fall short.
"""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, Protocol

import snakemake.workflow
from snakemake.dag import DAG
from snakemake.io import is_flagged


class Judge(Protocol):
    def deciding(self) -> None:
        """Prepare for Snakemake's choice of jobs, which it makes again after a checkpoint."""

    def staleness(self, job: Any) -> str | None:
        """Return why a job's outputs are stale: "" if they are not, None if it has no key."""

    def decided(self, jobs: list[Any]) -> None:
        """React to Snakemake's choice of the jobs to run, each time that it has chosen."""

    def succeeded(self, job: Any) -> None:
        """React to a job that has ended well, before any job that reads its outputs starts."""


class KeyedDAG(DAG):  # type: ignore[misc]
    judge: ClassVar[Judge]
    # These two are set only while Snakemake decides.
    _at_rest: Collection[Any] = ()
    _is_deciding = False
    # The jobs that run although their keys do not ask for it. After a user's checkpoint Snakemake
    # decides again, and some of these have finished by then.
    _unforeseen: frozenset[Any] = frozenset()

    @classmethod
    def install(cls, judge: Judge) -> None:
        cls.judge, snakemake.workflow.DAG = judge, cls

    def finished(self, job: Any) -> bool:
        """Report a job at rest as finished, so that Snakemake's decision passes over it."""
        return job in self._at_rest or super().finished(job)

    def bfs(self, direction: Any, *jobs: Any, **options: Any) -> Any:
        """Keep Snakemake from skipping the stale jobs that only wait for a job that runs."""
        return jobs if self._is_deciding else super().bfs(direction, *jobs, **options)

    async def update_needrun(self, create_inventory: bool = False) -> None:
        self.judge.deciding()
        jobs = [job for level in self.toposorted() for job in level if not self.finished(job)]
        staleness = {job: self.judge.staleness(job) for job in jobs}
        current = {job for job in jobs if staleness[job] == "" and not self._is_forced(job)}
        # Keys cannot know what a forced job, or one that has no key, will write. So whatever is
        # made from such a job is no longer current, and Snakemake decides again.
        self._is_deciding = True
        while True:
            self._at_rest = self._resting(jobs, current)
            for job in jobs:
                self.reason(job).clear()
                if staleness[job]:
                    self.reason(job).params_changed = staleness[job]
            await super().update_needrun(create_inventory)
            running = (job for job in jobs if self.needrun(job) and job not in current)
            unforeseen = self._unforeseen | {job for job in running if not staleness[job]}
            if not (affected := {job for job in current if self._reads_from(job, unforeseen)}):
                break
            current -= affected
        self._unforeseen = unforeseen
        at_rest, self._at_rest, self._is_deciding = self._at_rest, (), False
        self._check(at_rest, [job for job in jobs if staleness[job]])
        if not any(map(self._awaits_new_inputs, jobs)):
            self.judge.decided(self._chosen_jobs())

    async def finish(self, job: Any, *arguments: Any, **options: Any) -> Any:
        for member in job if job.is_group() else [job]:
            self.judge.succeeded(member)
        return await super().finish(job, *arguments, **options)

    def _chosen_jobs(self) -> list[Any]:
        """Return the jobs that will run, after applying --until and --omit-from.

        Snakemake itself applies those options only after it has decided.
        """
        last = list(self.until_jobs()) or self.targetjobs
        wanted = set(self.bfs(self.dependencies, *last)) - set(self.downstream_of_omitfrom())
        return [job for job in self.needrun_jobs() if job in wanted]

    def _awaits_new_inputs(self, job: Any) -> bool:
        """Return whether a job reads a checkpoint that is done, which Snakemake is yet to apply."""
        awaited = {file for file in job.input if is_flagged(file, "checkpoint_target")}
        sources = self.dependencies[job].items()
        return any(awaited & set(files) and not self.needrun(source) for source, files in sources)

    def _is_forced(self, job: Any) -> bool:
        """Return whether the user forces the job.

        The settings are read directly, because Snakemake also forces any job that was once killed.
        """
        settings = self.workflow.dag_settings
        named = {job.rule.name, *map(str, job.output)} & set(
            map(os.path.relpath, settings.forcerun)
        )
        is_forced_target = settings.forcetargets and job in self.targetjobs
        return bool(settings.forceall or named or is_forced_target)

    def _resting(self, jobs: list[Any], current: set[Any]) -> set[Any]:
        """Return the current jobs that have every output which a target or another job may need."""
        at_rest, targets = set[Any](), set(map(str, self.targetfiles))
        for job in (job for job in reversed(jobs) if job in current):
            readers = [reader for reader in self.depending[job] if reader not in at_rest]
            read = {str(file) for reader in readers for file in self.depending[job][reader]}
            wanted = (
                file
                for file in map(str, job.output)
                if job.rule in self.targetrules or file in targets or file in read
            )
            if all(Path(file).exists() for file in wanted):
                at_rest.add(job)
        return at_rest

    def _reads_from(self, job: Any, sources: Collection[Any]) -> bool:
        return any(
            source in sources and not all(file.is_ancient for file in files)
            for source, files in self.dependencies[job].items()
        )

    def _check(self, at_rest: Collection[Any], stale: list[Any]) -> None:
        """Stop if this release of Snakemake ignored which jobs are stale and which are at rest."""
        allowed = self.rules_allowed_for_needrun
        stale = [job for job in stale if not allowed or job.rule.name in allowed]
        if any(map(self.needrun, at_rest)) or not all(map(self.needrun, stale)):
            raise SystemExit("Error: this version of Snakemake does not follow capstudy's keys.")
