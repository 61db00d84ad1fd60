"""What the module of a table or a figure declares, as its `TARGET`."""

from collections.abc import Callable
from dataclasses import dataclass

from capstudy.analysis.results import Results
from capstudy.report.figure import Chart
from capstudy.report.table import Table
from capstudy.study.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Target:
    """A table or figure, or both, with what it depends on.

    The Snakefile imports every target, so none may import matplotlib or torch until it is drawn.
    """

    name: str
    # The stored files that the target is drawn from.
    reads: Callable[[Plan], list[str]]
    # The blocks of the study file that the target also uses. A change in any of them redraws it.
    settings: tuple[str, ...]
    # Anything else whose change must redraw the target.
    state: Callable[[Plan], object] = lambda plan: None
    table: Callable[[Results], Table] | None = None
    figure: Callable[[Results], Chart] | None = None
    # Whether the figure can be drawn at the width of a paper's column.
    fits_a_column: bool = False
    # Whether a cross-validated study has this target for all its folds together.
    pools_folds: bool = False
    # The heading in the report. A paper's targets stand under its authors.
    section: str = "Also"
