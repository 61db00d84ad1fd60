"""Folds, replicates and most points of sweeps are substudies: the study with some settings changed.

Each has a folder inside the study's, and runs through the same rules. A fold may have replicates,
and either may have points.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from capstudy.errors import InputError
from capstudy.study.model import Study
from capstudy.systems.assembly import Systems
from capstudy.systems.sweeps.settings import label

FOLDS, REPLICATES, SWEEPS = "folds", "replicates", "sweeps"

# Replicates' seeds lie this far apart, so that a system can be given more seeds without reaching
# the next replicate's.
_SEED_STEP = 1000
# The fewest jobs that a substudy or a point needs: training, search and scoring.
_LEAST_JOBS = 3
# The blocks that a sweep may not change. Points can be compared only if they keep the study's
# validation and test images, and score them in the same way.
_NOT_SWEPT = (
    "data", "split", "evaluation", "overlap", "human", "submission", "claims", "compute",
    "systems", "outside", "sweeps", "beam_sweep", "replicates", "papers",
)  # fmt: skip
TRAINING_IMAGES = "split.limit.train"


class Substudy(NamedTuple):
    """How a substudy differs from the study file: `changes` has a value for each dotted setting."""

    changes: Mapping[str, Any] = {}
    seed_offset: int = 0


@contextmanager
def naming(folder: str) -> Iterator[None]:
    """Add a substudy's folder to the message of any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"in {folder}, {error}",)
        raise


def point_folder(changes: Mapping[str, Any]) -> str:
    return f"{SWEEPS}/{label(changes)}"


def substudies_of(study: Study, systems: Systems, parent: Substudy) -> dict[str, Substudy]:
    """Return the substudies directly below `parent`, by their folders."""
    if study.split.pools_folds:
        folds = range(1, study.split.folds + 1)
        return {f"{FOLDS}/{fold}": Substudy({"split.fold": fold}) for fold in folds}
    found = {}
    supplies: dict[str, Any] = {
        **parent.changes,
        "replicates": 1,
        "systems": study.own_systems,
        "outside": [],
        "submission": None,
    }
    for number in range(2, study.replicates + 1) if study.own_systems else ():
        offset = _SEED_STEP * (number - 1)
        blocks = ("detector", "d_me", "dmsm", "rerank")
        seeds = {f"{block}.seed": getattr(study, block).seed + offset for block in blocks}
        found[f"{REPLICATES}/{number}"] = Substudy(supplies | seeds, offset)
    for name, changes in systems.substudy_points.items():
        _check_settings(changes)
        # The points that change the same settings in the same way share one substudy.
        folder = point_folder(changes)
        others = found[folder].changes["systems"] if folder in found else []
        alone = {"systems": [*others, systems.points[name].system], "sweeps": []}
        changed = {**supplies, **changes, **alone, "beam_sweep.systems": []}
        found[folder] = Substudy(changed, parent.seed_offset)
    return found


def _check_settings(changes: Mapping[str, Any]) -> None:
    for setting in changes:
        if setting.partition(".")[0] in _NOT_SWEPT and setting != TRAINING_IMAGES:
            raise InputError(
                f"sweeps: {setting} cannot be swept. A sweep varies how captions are made, and of "
                f"the data only {TRAINING_IMAGES}. Write a study for each value, and see "
                "`capstudy compare`."
            )


def check_size(study: Study, max_jobs: int) -> None:
    """Refuse a study if a lower bound on its number of jobs is already above `max_jobs`.

    The bound is checked before planning, which would itself take long for thousands of points.
    """
    folds = study.split.folds if study.split.pools_folds else 1
    points = sum(sweep.size for sweep in study.sweeps)
    if (jobs := _LEAST_JOBS * folds * study.replicates * (1 + points)) > max_jobs:
        sizes = f"{points:,} points of sweeps, {folds} folds and {study.replicates} replicates"
        raise InputError(too_many_jobs(f"With {sizes}, it has at least {jobs:,} jobs", max_jobs))


def too_many_jobs(count: str, max_jobs: int) -> str:
    return f"{count}, and max_jobs is {max_jobs:,}. If you mean it, add: --config max_jobs=N"
