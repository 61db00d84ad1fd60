"""The plan of a study's last run, from which the next run keeps the choices that it made."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from capstudy.store.format import Format
from capstudy.store.paths import JUDGMENTS, StudyPaths
from capstudy.store.records import read_record

PLAN = Format("plan", 2)


def earlier_plan(study: str) -> dict[str, Any]:
    """Read the record of the study's last plan. It is empty if the study has not run here."""
    saved = Path(StudyPaths(study).plan())
    return read_record(saved, PLAN) if saved.exists() else {}


def renamed(plan: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Rename a plan's record and its substudies, to match the folder in which it was found."""
    below = plan.get("substudies", {}).items()
    substudies = {folder: renamed(record, f"{name}/{folder}") for folder, record in below}
    return {**plan, "name": name, "substudies": substudies}


def judgments_elsewhere(study: str) -> str:
    """Say where the judgments are, if the study's results were renamed and they were not.

    Returns "" if no judgments were left behind.
    """
    plan = earlier_plan(study := study.partition("/")[0])
    if (made_as := plan.get("name", study)) == study or (JUDGMENTS / study).exists():
        return ""
    if not (_has_judgments(plan) or any((JUDGMENTS / made_as).glob("**/key.json"))):
        return ""
    return (
        f"{StudyPaths(study).folder} was made as the study {made_as}, whose judgments are in the "
        f"{JUDGMENTS / made_as} of the folder where it ran. Put them in {JUDGMENTS / study}."
    )


def _has_judgments(plan: Mapping[str, Any]) -> bool:
    below = plan.get("substudies", {}).values()
    return plan.get("has_judgments") or any(map(_has_judgments, below))
