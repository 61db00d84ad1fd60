"""What the module of a table or a figure declares, as its `TARGET`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from capstudy.analysis.results import Results
from capstudy.report.figure import Chart
from capstudy.report.table import Table
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem


@dataclass(frozen=True, kw_only=True)
class Target:
    """A table or figure, or both, with what it depends on.

    The Snakefile imports every target, so none may import matplotlib or torch until it is drawn.
    """

    name: str
    title: str
    # The stored files that the target is drawn from.
    reads: Callable[[Plan], list[str]]
    # The blocks of the study file that the target also uses. A change in any of them redraws it.
    settings: tuple[str, ...]
    # Anything else whose change must redraw the target.
    state: Callable[[Plan], object] = lambda plan: None
    table: Callable[[Results], Table] | None = None
    figure: Callable[[Results], Chart] | None = None
    # Why a study has nothing for the target, or "" if it has. The target is then made only if it is
    # asked for by name, and holds this reason. `figure_lack` says the same of the figure alone.
    lack: Callable[[Plan], str] = lambda plan: ""
    figure_lack: Callable[[Plan], str] = lambda plan: ""
    # Whether the figure can be drawn at the width of a paper's column.
    fits_a_column: bool = False
    # Whether a cross-validated study has this target for all its folds together.
    pools_folds: bool = False
    # The heading in the report. A paper's target stands under the paper's authors instead, provided
    # that all of its `systems` come from papers.
    section: str = "Analyses"
    systems: Callable[[Plan], Sequence[StudySystem]] = lambda plan: ()
    # The paper that the target comes from, which its package says. Only a study that has that paper
    # makes the target unasked, unless the target `suits_any_study`.
    paper: str = ""
    suits_any_study: bool = False
    # A costly target is made only if it is asked for by name.
    is_costly: bool = False


def unless(has: Callable[[Plan], object], reason: str) -> Callable[[Plan], str]:
    """Return a `lack` that gives the reason for any study of which `has` is false or empty."""
    return lambda plan: "" if has(plan) else reason


def every_row(plan: Plan) -> list[StudySystem]:
    return plan.rows
