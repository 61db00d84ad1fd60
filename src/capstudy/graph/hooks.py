"""Makes Snakemake decide by keys what to run, and store a key for each job that it runs.

Snakemake has no public way to do either, so six of its functions are wrapped.
"""

import logging
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import snakemake.dag
from snakemake.dag import DAG
from snakemake.exceptions import LockException
from snakemake.jobs import Job as SnakemakeJob

from capstudy.errors import InputError
from capstudy.graph.copies import find_copies, refuse_idle_sweeps
from capstudy.graph.forking import fork_scripts
from capstudy.graph.jobs import COPY, StudyJobs
from capstudy.graph.owners import Owner, living_owners, owning, remove_dead_owners
from capstudy.graph.snapshot import save_snapshot
from capstudy.store.damage import damaged
from capstudy.store.keys import Job, Keys
from capstudy.store.paths import is_shared
from capstudy.study.run import Run
from capstudy.study.site import refuse_while_jobs_remain
from capstudy.study.substudies import too_many_jobs


class KeyedWorkflow:
    def __init__(self, workflow: Any, run: Run) -> None:
        self.workflow, self.run = workflow, run
        self.studies = [StudyJobs(workflow, run, plan) for plan in run.plans.values()]
        # It is None unless jobs are really being run.
        self.owner: Owner | None = None
        self.save_plans = cache(self._save_plans)
        self._copies: dict[str, list[Path]] | None = None
        self._check_once, self._fork_once = cache(self._check), cache(self._fork)

    def install(self) -> None:
        update, execute = DAG.update_needrun, self.workflow.execute
        register, postprocess = SnakemakeJob.register, SnakemakeJob.postprocess
        prepare, warn = SnakemakeJob.prepare, snakemake.dag.print_exception_warning

        async def update_needrun(dag: Any, **options: Any) -> None:
            await update(dag, **options)
            try:
                self._clear_dead_lock()
                self._decide(dag, set(await dag.incomplete_files()))
                self._check_once(dag)
            except InputError as error:
                raise SystemExit(f"Error: {error}") from None

        async def prepared(job: Any) -> None:
            """This comes before a local job starts, whereas `started` comes just after."""
            if self.owner:
                self._fork_once(job.dag)
                if found := self._keyed(job.output):
                    found[0].keep_edits(found[1].outputs)
            await prepare(job)

        def started(job: Any, *arguments: Any, **options: Any) -> None:
            if self.owner:
                self.save_plans()
                if found := self._keyed(job.output):
                    found[0].start(found[1], self.owner.token)
            register(job, *arguments, **options)

        async def ended(job: Any, *arguments: Any, **options: Any) -> None:
            await postprocess(job, *arguments, **options)
            if self.owner and (found := self._keyed(job.output)):
                (found[0].fail if options.get("error") else found[0].finish)(found[1])

        def warn_of_faults(error: Any, *arguments: Any) -> None:
            """A rule that copies raises when there is nothing to copy, which is no fault."""
            copies = error.rule and error.rule.name.startswith(COPY)
            if not (copies and isinstance(error.__context__, LookupError)):
                warn(error, *arguments)

        snakemake.dag.print_exception_warning = warn_of_faults
        DAG.update_needrun, self.workflow.execute = update_needrun, partial(self._execute, execute)
        SnakemakeJob.prepare = prepared
        SnakemakeJob.register, SnakemakeJob.postprocess = started, ended
        # Its advice is about the metadata in .snakemake/, which decides nothing here.
        self.workflow.log_provenance_info = lambda: None

    def copied(self, rule: Any, wildcards: Any, costly: Collection[str]) -> dict[str, list[str]]:
        """The inputs of the job that copies this one's outputs, or a `LookupError` if none does.

        It waits for the job's own inputs too, so that the study's folder is whole.
        """
        outputs = rule.expand_output(dict(wildcards.items()))[0]
        if self._copies is None:
            self._copies = find_copies(self.studies, costly)
        originals, found = self._copies[str(outputs[0])], self._keyed(outputs)
        if not found or found[1].rule != rule.name:
            raise LookupError(f"Another rule than {rule.name} makes {outputs[0]}.")
        keys, job = found
        inputs = filter(keys.producer, [*job.inputs, *job.waits_for])
        return {"originals": [*map(str, originals)], "own": [str(keys.file(f)) for f in inputs]}

    def _check(self, dag: Any) -> None:
        """What is reported before any job starts."""
        for study in self.studies:
            refuse_idle_sweeps(study)
        if (count := len(dag._needrun)) > self.run.site.max_jobs:
            message = too_many_jobs(f"This run would start {count:,} jobs", self.run.site.max_jobs)
            # A study without substudies has as many jobs as its data needs, so it only warns.
            if self.owner and any(plan.substudies for plan in self.run.plans.values()):
                raise InputError(message)
            logging.getLogger("capstudy").warning("Warning: %s", message)

    def _fork(self, dag: Any) -> None:
        here = [job for job in dag._needrun if job.is_local or not self.workflow.non_local_exec]
        here = [job for job in here if job.threads == 1]
        fork_scripts(len(here), sum(bool(job.rule.benchmark) for job in here))

    def _drop_default_rate_limit(self) -> None:
        """No study starts 100 jobs a second, and watching for that would take ever more of a core.

        Under a limit, each job that ends adds a timer that makes Snakemake work out every waiting
        job's resources again, once a second, for as long as any job waits.
        """
        settings = self.workflow.scheduling_settings
        if (own := settings.max_jobs_per_timespan) and (own.max_jobs, own.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None

    def _execute(self, execute: Callable[..., object], **options: Any) -> object:
        executor = options["executor_plugin"].common_settings
        # Touching a stale result changes its date, and must not give it a new key.
        if executor.dryrun_exec or executor.touch_exec:
            return execute(**options)
        self._drop_default_rate_limit()
        with owning() as self.owner:
            try:
                outcome = execute(**options)
            except LockException:
                if others := [own for own in living_owners() if own != self.owner]:
                    raise SystemExit(f"Error: {others[0].lock_message()}") from None
                raise
        self.save_plans()
        return outcome

    def _save_plans(self) -> None:
        """Each plan becomes the one by which its study's stored results are read."""
        for study in self.studies:
            save_snapshot(study)

    def _clear_dead_lock(self) -> None:
        if self.owner and living_owners() == [self.owner]:

            def unlock() -> None:
                refuse_while_jobs_remain(Path.cwd())
                for lock in Path(self.workflow.persistence.path, "locks").glob("*.lock"):
                    lock.unlink(missing_ok=True)

            remove_dead_owners(unlock)

    def _keyed(self, outputs: Iterable[Any]) -> tuple[Keys, Job] | None:
        for study in self.studies:
            if (names := study.within(outputs)) and (own := study.producer(names[0])):
                return study.keys, own
        return None

    def _decide(self, dag: Any, incomplete: set[str]) -> None:
        """Replace Snakemake's choice, for the jobs of studies and of the files that they share."""
        jobs = [job for level in dag.toposorted() for job in level if not dag.finished(job)]
        ours = {job for job in jobs if job.output and all(map(self._is_ours, job.output))}
        needed = {job for job in jobs if job not in ours and dag.needrun(job) and not job.is_norun}

        def reads_from(job: Any, sources: set[Any]) -> bool:
            return any(
                source in sources and not all(file.is_ancient for file in files)
                for source, files in dag._dependencies[job].items()
            )

        # Forcing a job also forces all that is made from it, though their keys stay the same.
        # Keys do not pass through a user's job that writes elsewhere, so that passes a change on.
        forced: set[Any] = set()
        stale = {job: why for job in ours if (why := self._staleness(job))}
        for job in jobs:
            asked = dag.reason(job).forced and incomplete.isdisjoint(job.output)
            if asked or reads_from(job, forced) or (job in ours and reads_from(job, needed)):
                forced.add(job)
            if job not in ours and not job.is_norun and reads_from(job, {*stale, *needed, *forced}):
                dag.reason(job).params_changed = "an input is made again"
                needed.add(job)

        # A missing result is made only if it is a target, or a job that runs needs it.
        wanted = set(map(str, dag.targetfiles))
        for job in reversed(jobs):
            if job.rule in dag.targetrules:
                wanted.update(map(str, job.output))
            if job in ours:
                reason = dag.reason(job)
                reason.clear()
                reason.forced = job in forced or not incomplete.isdisjoint(job.output)
                reason.missing_output.update(
                    f for f in job.output if str(f) in wanted and not Path(f).exists()
                )
                if not reason and job in stale:
                    reason.params_changed = stale[job]
                allowed = dag.rules_allowed_for_needrun
                if reason and (not allowed or job.rule.name in allowed):
                    needed.add(job)
            if job in needed or job.is_norun:
                wanted.update(map(str, job.input))

        for job in (job for job in jobs if job.is_norun and job not in ours):
            dag.reason(job).clear()
            for source, files in dag._dependencies[job].items():
                if source in needed:
                    dag.reason(job).updated_input_run.update(files)
                    needed.add(job)

        dag._needrun.clear()
        dag._needrun.update(needed)
        dag._n_until_ready.clear()
        dag._n_until_ready.update(
            {job: len(needed & dag._dependencies[job].keys()) for job in needed}
        )
        dag._checkpoint_jobs.update(job for job in needed if job.is_checkpoint)
        dag._len = len(dag._finished | needed)

    def _is_ours(self, file: Any) -> bool:
        return is_shared(file) or any(study.within([file]) for study in self.studies)

    def _staleness(self, job: Any) -> str:
        """Files that studies share have no keys: their names say what they were made from."""
        if all(map(is_shared, job.output)):
            return ""
        if not (found := self._keyed(job.output)):
            raise InputError(
                f"The key of {job.output[0]} cannot be worked out from the rule {job.rule.name}, "
                "so capstudy cannot tell whether that result is current."
            )
        if not any(Path(file).exists() for file in job.output):
            return ""
        keys, own = found
        state = keys.state(own)
        if state.kind == "damaged":
            raise damaged(keys.file(state.reason), "it differs from what its job wrote")
        return "" if state.kind == "done" else state.explanation
