"""Whether stored results may be used as they are, for the commands that run no job."""

import logging
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from capstudy.analysis.results import Results
from capstudy.data.lengths import with_max_length
from capstudy.errors import InputError, first_few
from capstudy.graph.snapshot import read_snapshot
from capstudy.human.rounds import judgments_fingerprint
from capstudy.human.summary import read_summary
from capstudy.store.atomic import writing_nothing
from capstudy.store.damage import damaged
from capstudy.store.keys import Keys
from capstudy.store.paths import JUDGMENTS
from capstudy.study.files import load_study, study_files
from capstudy.study.home import workflow_folder
from capstudy.study.plan import Plan
from capstudy.study.planning import make_plan
from capstudy.study.resolving import Resolved
from capstudy.study.run import Run, saved_plan
from capstudy.study.site import Site


@contextmanager
def _stored_keys(plan: Plan) -> Iterator[Keys]:
    """The study's keys, beside the jobs that its last run planned."""
    if snapshot := read_snapshot(plan.paths):
        yield snapshot.keys
        return
    # The study has not run since release 0.1.0, so its keys are recovered, and are not stored.
    from capstudy.graph.loading import described

    run = Run(plans={plan.name: plan}, site=Site())
    with described(run, workflow_folder() / "Snakefile", past=True) as (study,):
        yield study.keys


def _whole(plan: Plan) -> Plan:
    """A substudy's keys are kept by its study."""
    return plan if plan.name == plan.study_name else saved_plan(plan.study_name, plan.results)


def _names(plan: Plan, files: Collection[str]) -> list[str]:
    return [os.path.relpath(file, plan.paths.folder) for file in files]


def stale_models(plan: Plan, files: Collection[str]) -> list[str]:
    """Why any of these files was not made as the plan says. A damaged one is an error."""
    plan = _whole(plan)
    with _stored_keys(plan) as keys:
        jobs = filter(None, map(keys.producer, _names(plan, files)))
        states = list(dict.fromkeys(map(keys.state, jobs)))
    for state in states:
        if state.kind == "damaged":
            raise damaged(keys.file(state.reason), "it differs from what its job wrote")
    return [state.explanation for state in states if state.kind != "done"]


def keep_edits(plan: Plan, files: Collection[str]) -> None:
    """Keep a copy of any of these tables and figures that was edited, before it is drawn again."""
    with _stored_keys(plan := _whole(plan)) as keys:
        keys.keep_edits(_names(plan, files))


def staleness_warnings(results: Results, files: Collection[str]) -> Iterator[str]:
    """`files` are those that a table, a figure or the report is about to be drawn from."""
    plan, name = _whole(results.plan), results.plan.study_name
    with _stored_keys(plan) as keys:
        states = dict.fromkeys(map(keys.state, keys.upstream(_names(plan, files))))
    if faults := [state.explanation for state in states if state.kind not in ("done", "missing")]:
        yield f"Some results do not follow from the last run's plan: {first_few(faults, 3)}."
    with suppress(InputError):
        written = load_study(name) if name in study_files() else plan.study
        before, now = (
            plan.study.plain(),
            with_max_length(written, plan.manifest.max_length).plain(),
        )
        if changed := [key for key in now if key != "compute" and before[key] != now[key]]:
            yield f"The settings of {first_few(changed)} have changed since the study last ran."
    if _data_has_changed(plan):
        yield "The data or an outside system's results have changed since the study last ran."
    for own in results.plan.folds or [results.plan]:
        counted = {own.paths.judgments(), own.paths.verdicts(), results.paths.verdicts()} & {*files}
        at_hand = (JUDGMENTS / own.name).is_dir() and Path(own.paths.judgments()).exists()
        stored = read_summary(results.of(own)).fingerprint if counted and at_hand else None
        if stored is not None and stored != judgments_fingerprint(own.name):
            yield "The judgments have changed since they were counted."


def _data_has_changed(plan: Plan) -> bool:
    """This can be told only if the data is at hand, and needs no reader of the user's."""
    study, data = plan.study, plan.study.data
    files = [
        *([] if data.scenes else [plan.manifest.root]),
        *(own.results for own in study.outside),
        *(own.file for claim in plan.claims.values() for own in claim.subsets if own.file),
    ]
    if not files or not all(Path(file).expanduser().exists() for file in files) or data.reader:
        return False
    if read_snapshot(plan.paths, only_if_untouched=True):
        return False
    study = study.model_copy(update={"submission": None})
    resolved = Resolved(study, plan.systems, {}, [], plan.claims, plan.pinned)
    logging.disable()
    try:
        with writing_nothing():
            now = make_plan(plan.name, resolved, plan.remembered_data, {}, [])
    except InputError:
        return True
    finally:
        logging.disable(logging.NOTSET)
    contents = [(own.manifest.images, own.manifest.captions, own.outside) for own in (plan, now)]
    return contents[0] != contents[1] or plan.subsets != now.subsets
