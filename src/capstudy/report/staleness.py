"""Signs that stored results no longer match what they were made from.

Only contents are compared, because copying a folder changes its dates.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from capstudy.analysis import binned_scores
from capstudy.analysis.results import Results
from capstudy.claims import dependencies as claims
from capstudy.errors import InputError, first_few
from capstudy.human.rounds import judgments_fingerprint
from capstudy.human.summary import read_summary
from capstudy.store.fingerprint import file_digest
from capstudy.store.paths import JUDGMENTS
from capstudy.study.files import load_study, study_files


def staleness_warnings(results: Results, files: Collection[str]) -> Iterator[str]:
    """`files` are a target's inputs."""
    name, paths = results.plan.name, results.paths
    # The verdicts and the bins are made from other results, which may be the stale ones.
    files = [*files, *(claims.dependencies(results.plan) if paths.verdicts() in files else ())]
    files += binned_scores.dependencies(results.plan) if paths.overlap_scores() in files else []
    files = [file for file in files if Path(file).exists()]
    if changed := _changes(results.study.plain(), _settings_now(results)):
        yield f"The settings of {first_few(changed)} have changed since the study last ran."
    scored = [own.name for own in results.plan.rows if paths.scores(own.name, "test") in files]
    if rewritten := [system for system in scored if _rewritten(results, system)]:
        yield f"The captions of {first_few(rewritten)} have changed since they were scored."
    counted = paths.judgments() in files and (JUDGMENTS / name).is_dir()
    if counted and read_summary(results).fingerprint != judgments_fingerprint(name):
        yield "The judgments have changed since they were counted."


def _settings_now(results: Results) -> dict[str, Any]:
    """The study file's, if it is here and sound."""
    try:
        here = results.plan.name in study_files()
        return (load_study(results.plan.name) if here else results.study).plain()
    except InputError:
        return results.study.plain()


def _changes(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [key for key in now if key != "compute" and before[key] != now[key]]


def _rewritten(results: Results, system: str) -> bool:
    from capstudy.metrics.statistics import source_of

    captions = Path(results.paths.captions(system, "test"))
    scored = source_of(results.paths.scores(system, "test"))
    return captions.exists() and file_digest(captions) != scored
