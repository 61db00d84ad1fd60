"""Each trained model's loss, epoch by epoch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from capstudy.analysis.results import Results
from capstudy.report.figure import INK, MUTED, Chart, canvas, legend_below
from capstudy.report.systems import look, title
from capstudy.study.plan import Plan
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Training curves"
_PANELS = {
    "devlin": ("Devlin et al.'s language models", "Validation perplexity"),
    "yao": ("Yao et al.'s language models", "Validation perplexity"),
    "self-critical": ("Self-critical training", "Validation CIDEr-D"),
    "detector": ("Word detector", "Loss"),
    "dmsm": ("DMSM", "Loss"),
}


def _histories(plan: Plan) -> Iterator[tuple[str, str, int, str]]:
    """The panel, name, seed and file of each."""
    study = plan.study
    if "d-me" in study.lists:
        yield "devlin", "d-me", study.d_me.seed, "models/d-me/history.parquet"
    for name, model in study.neural.items():
        for seed in model.seeds if name not in study.swept else ():
            panel = "self-critical" if model.start else str(study.paper(name))
            yield panel, name, seed, f"models/{name}/seed-{seed}/history.parquet"
    if study.uses_detector:
        yield "detector", "detector", study.detector.seed, "detector/noisy-or/history.parquet"
    if study.uses_dmsm:
        yield "dmsm", "dmsm", study.dmsm.seed, "models/dmsm/history.parquet"


def reads(plan: Plan) -> list[str]:
    return [file for *_, file in _histories(plan)]


def figure(results: Results) -> Chart:
    histories = [
        results.table(file, HISTORY).assign(panel=panel, model=name, seed=seed)
        for panel, name, seed, file in _histories(results.plan)
    ]
    if not histories:
        return Chart.empty(TITLE, "No system of this study is trained.")
    data = pd.concat(histories, ignore_index=True)
    panels = [panel for panel in _PANELS if panel in set(data["panel"])]
    rows = (len(panels) + 1) // 2
    drawing = canvas(2.1 * rows + 0.5)
    for place, panel in enumerate(panels, 1):
        axes = drawing.add_subplot(rows, min(2, len(panels)), place)
        for (name, _), own in data[data["panel"] == panel].groupby(["model", "seed"], sort=False):
            if panel in ("detector", "dmsm"):
                axes.plot(own["epoch"], own["train_loss"], ":", color=MUTED, label="Training")
                _curve(axes, own, own["val_loss"], INK, "o", "Validation")
            else:
                values = -own["val_loss"] if panel == "self-critical" else np.exp(own["val_loss"])
                _curve(axes, own, values, *look(name)[1:], title(results.plan, name))
        axes.set(title=_PANELS[panel][0], ylabel=_PANELS[panel][1], xlabel="Epoch")
        axes.locator_params(axis="x", integer=True)
        axes.grid(axis="y")
    legend_below(drawing)
    note = "A line for each seed. The marker is the epoch that was kept: the best on validation."
    return Chart(TITLE, drawing, data.drop(columns="panel"), [note])


def _curve(
    axes: "Axes", own: pd.DataFrame, values: pd.Series, colour: str, marker: str, label: str
) -> None:
    kept = np.flatnonzero(own["chosen"]).tolist()
    axes.plot(
        own["epoch"],
        values,
        color=colour,
        marker=marker,
        markevery=kept,
        linewidth=0.9,
        label=label,
    )
