"""Signs that stored results no longer match what they were made from.

Only contents are compared, because copying a folder changes its dates.
"""

from collections.abc import Collection, Iterator
from typing import Any

from capstudy.analysis.results import Results
from capstudy.errors import InputError, first_few
from capstudy.human.rounds import JUDGMENTS, judgments_fingerprint
from capstudy.report import judged
from capstudy.store.fingerprint import file_digest
from capstudy.study.files import load_study, study_files


def staleness_warnings(results: Results, files: Collection[str]) -> Iterator[str]:
    """`files` are a target's inputs, below the study's folder."""
    name = results.plan.name
    if changed := _changes(results.study.plain(), _settings_now(results)):
        yield f"The settings of {first_few(changed)} have changed since the study last ran."
    scored = [own for own in results.plan.systems if f"scores/{own}.test.parquet" in files]
    if rewritten := [system for system in scored if _rewritten(results, system)]:
        yield f"The captions of {first_few(rewritten)} have changed since they were scored."
    counted = judged.FILES[0] in files and (JUDGMENTS / name).is_dir()
    if counted and judged.summary_of(results).fingerprint != judgments_fingerprint(name):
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

    captions = results.folder / f"captions/{system}.test.json"
    scored = source_of(results.path(f"scores/{system}.test.parquet"))
    return captions.exists() and file_digest(captions) != scored
