"""Each trained model's loss, epoch by epoch."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from capstudy.analysis.results import Results
from capstudy.report.figure import INK, MUTED, Chart, legend_below, panel_grid
from capstudy.report.target import Target, unless
from capstudy.study.papers import paper_of, papers
from capstudy.study.plan import Plan
from capstudy.systems.base import Curve
from capstudy.systems.description import Description
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Training curves"
# The title of each panel, and of its vertical axis.
_PANELS = {
    **{
        name: (f"{paper.authors}'s language models", "Validation perplexity")
        for name, paper in papers().items()
    },
    "language-model": ("Other language models", "Validation perplexity"),
    "self-critical": ("Self-critical training", "Validation CIDEr-D"),
    "detector": ("Word detector", "Loss"),
    "dmsm": ("DMSM", "Loss"),
}


class _Line(NamedTuple):
    panel: str
    model: str
    description: Description
    curve: Curve


def _lines(plan: Plan) -> list[_Line]:
    """Return the curves in the order of the panels. A paper's language models share a panel."""
    # A re-ranked system may have its model's name, so they are told apart as objects.
    parts = dict.fromkeys(part for system in plan.systems.values() for part in system.with_parts())
    lines = []
    for part in parts:
        for curve in part.curves():
            paper = paper_of(part) if curve.kind == "language-model" else None
            lines.append(_Line(paper or curve.kind, part.name, part.description, curve))
    if plan.systems.uses_detector:
        curve = Curve("detector", plan.study.detector.seed, plan.paths.detector().history)
        lines.append(_Line("detector", "detector", Description.plain("detector"), curve))
    return sorted(lines, key=lambda line: list(_PANELS).index(line.panel))


def reads(plan: Plan) -> list[str]:
    return [line.curve.history for line in _lines(plan)]


def figure(results: Results) -> Chart:
    lines = _lines(results.plan)
    descriptions = {line.model: line.description for line in lines}
    histories = [
        results.table(curve.history, HISTORY).assign(panel=panel, model=model, seed=curve.seed)
        for panel, model, _, curve in lines
    ]
    data = pd.concat(histories, ignore_index=True)
    panels = [panel for panel in _PANELS if panel in set(data["panel"])]
    drawing, grid = panel_grid(len(panels), 2.1)
    for axes, panel in zip(grid, panels, strict=True):
        for (name, _), history in data[data["panel"] == panel].groupby(
            ["model", "seed"], sort=False
        ):
            if panel in ("detector", "dmsm"):
                axes.plot(
                    history["epoch"], history["train_loss"], ":", color=MUTED, label="Training"
                )
                _curve(axes, history, history["val_loss"], INK, "o", "Validation")
            else:
                values = (
                    -history["val_loss"]
                    if panel == "self-critical"
                    else np.exp(history["val_loss"])
                )
                style = descriptions[name]
                _curve(axes, history, values, style.colour, style.marker, style.title)
        axes.set(title=_PANELS[panel][0], ylabel=_PANELS[panel][1], xlabel="Epoch")
        axes.locator_params(axis="x", integer=True)
        axes.grid(axis="y")
    legend_below(drawing)
    note = "A line for each seed. The marker is the epoch that was kept: the best on validation."
    return Chart(TITLE, drawing, data.drop(columns="panel"), [note])


def _curve(
    axes: "Axes", history: pd.DataFrame, values: pd.Series, colour: str, marker: str, label: str
) -> None:
    kept = np.flatnonzero(history["chosen"]).tolist()
    axes.plot(
        history["epoch"],
        values,
        color=colour,
        marker=marker,
        markevery=kept,
        linewidth=0.9,
        label=label,
    )


TARGET = Target(
    name="training_curves",
    title=TITLE,
    lack=unless(_lines, "No system of this study is trained."),
    reads=reads,
    settings=(),
    figure=figure,
    fits_a_column=True,
)
