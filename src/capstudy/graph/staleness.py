"""Whether stored results may be used as they are, for the commands that run no job."""

import logging
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from capstudy.analysis.results import Results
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
from capstudy.study.plan import Plan, make_plan
from capstudy.study.resolving import Resolved
from capstudy.study.run import Run
from capstudy.study.site import Site


def stale_results(plan: Plan, files: Collection[str]) -> list[str]:
    """Why any of these files was not made as the plan says. A damaged one is an error."""
    names = [os.path.relpath(file, plan.paths.folder) for file in files]
    if snapshot := read_snapshot(plan.paths):
        return list(dict.fromkeys(_faults(snapshot.keys, names)))
    # The study has not run since release 0.1.0, so its keys are recovered, and are not stored.
    from capstudy.graph.loading import described

    run = Run(plans={plan.name: plan}, site=Site())
    with described(run, workflow_folder() / "Snakefile", past=True) as (study,):
        return list(dict.fromkeys(_faults(study.keys, names)))


def _faults(keys: Keys, names: list[str]) -> Iterator[str]:
    for name in names:
        if not (job := keys.producer(name)):
            continue
        if not keys.file(name).exists():
            yield from _faults(keys, list(job.inputs))
        elif (state := keys.state(job)).kind == "damaged":
            raise damaged(keys.file(state.reason), "it differs from what its job wrote")
        elif state.kind != "done":
            yield state.reason or f"the job that makes {name} has not finished"


def staleness_warnings(results: Results, files: Collection[str]) -> Iterator[str]:
    """`files` are those that a table, a figure or the report is about to be drawn from."""
    plan, name = results.plan, results.plan.name
    if faults := stale_results(plan, files):
        yield f"Some results are not of the settings that the study last ran with: {first_few(faults, 3)}."
    with suppress(InputError):
        before, now = (
            plan.study.plain(),
            (load_study(name) if name in study_files() else plan.study).plain(),
        )
        if changed := [key for key in now if key != "compute" and before[key] != now[key]]:
            yield f"The settings of {first_few(changed)} have changed since the study last ran."
    if _data_has_changed(plan):
        yield "The data or an outside system's results have changed since the study last ran."
    counted = {plan.paths.judgments(), plan.paths.verdicts()} & set(files)
    at_hand = counted and (JUDGMENTS / name).is_dir() and Path(plan.paths.judgments()).exists()
    if at_hand and read_summary(results).fingerprint != judgments_fingerprint(name):
        yield "The judgments have changed since they were counted."


def _data_has_changed(plan: Plan) -> bool:
    """It can be told only where the data is at hand, and where no reader of the user's is needed."""
    study, data = plan.study, plan.study.data
    files = [
        *([] if data.scenes else [plan.manifest.root]),
        *(own.results for own in study.outside),
    ]
    if not files or not all(Path(file).expanduser().exists() for file in files) or data.reader:
        return False
    if read_snapshot(plan.paths, only_if_untouched=True):
        return False
    resolved = Resolved(study.model_copy(update={"submission": None}), plan.systems, {}, [], {})
    logging.disable()
    try:
        with writing_nothing():
            now = make_plan(plan.name, resolved, plan.remembered_data, {}, [])
    except InputError:
        return True
    finally:
        logging.disable(logging.NOTSET)
    contents = [(own.manifest.images, own.manifest.captions, own.outside) for own in (plan, now)]
    return contents[0] != contents[1]
