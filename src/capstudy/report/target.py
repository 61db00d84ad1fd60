"""What the module of a table or a figure declares, as its `TARGET`."""

from collections.abc import Callable
from dataclasses import dataclass

from capstudy.analysis.results import Results
from capstudy.report.figure import Chart
from capstudy.report.table import Table
from capstudy.study.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Target:
    """The Snakefile imports every target, so none imports matplotlib or torch until it is drawn."""

    name: str
    # The stored files that it is drawn from.
    reads: Callable[[Plan], list[str]]
    # The blocks of the study file that it uses besides. A change in one draws it again.
    settings: tuple[str, ...]
    # Anything else whose change must draw it again.
    state: Callable[[Plan], object] = lambda plan: None
    table: Callable[[Results], Table] | None = None
    figure: Callable[[Results], Chart] | None = None
    # Whether the figure can be drawn at the width of a paper's column.
    fits_a_column: bool = False
    # Whether a cross-validated study has it for all its folds together.
    pools_folds: bool = False
    # The heading in the report. A paper's targets stand under its authors.
    section: str = "Also"
