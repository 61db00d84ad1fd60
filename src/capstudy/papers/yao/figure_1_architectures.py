"""How each member of the LSTM-A family is fed (Yao et al., Figure 1), drawn from its wiring."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.analysis.results import Results
from capstudy.report.figure import INK, MUTED, Chart, canvas
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.neural.architectures import ARCHITECTURES, Wiring
from capstudy.systems.neural.system import NeuralSystem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "The architectures"
_INPUTS = {"image": ("I", "#BFE0F5"), "attributes": ("A", "#F8DDA4"), "oracle": ("A*", "#F3C1A6")}
_WORDS = ("w\u2080", "w\u2081", "w\u2082", "w\u2083")


def reads(plan: Plan) -> list[str]:
    return []


def _wirings(plan: Plan) -> dict[str, Wiring]:
    used = {model.base for model in plan.systems.of(NeuralSystem).values()}
    return {
        name: architecture.wiring
        for name, architecture in ARCHITECTURES.items()
        if architecture.wiring and name in used
    }


def figure(results: Results) -> Chart:
    wirings = _wirings(results.plan)
    rows = (len(wirings) + 1) // 2
    drawing = canvas(1.4 * rows)
    for place, (name, wiring) in enumerate(wirings.items(), 1):
        axes = drawing.add_subplot(rows, 2, place, xlim=(-2.6, 2.8), ylim=(-2.3, 1.3))
        axes.set_title(ARCHITECTURES[name].description.title, weight="bold")
        axes.set_axis_off()
        _draw(axes, wiring)
    records = [(name, " ".join(w.first), " ".join(w.every_word)) for name, w in wirings.items()]
    note = (
        "I is the image vector, A the detector's probabilities, and A* the words of the references "
        "(an oracle). w\u2080 is the start token. Each input passes through a linear map of its "
        "own, and inputs to one step are added."
    )
    return Chart(
        TITLE,
        drawing,
        pd.DataFrame(records, columns=["system", "fed_first", "added_to_every_word"]),
        [note],
    )


def _draw(axes: "Axes", wiring: Wiring) -> None:
    def box(x: float, y: float, text: str, colour: str) -> None:
        frame = {
            "boxstyle": "round,pad=0.3",
            "facecolor": colour,
            "edgecolor": MUTED,
            "linewidth": 0.5,
        }
        axes.text(x, y, text, ha="center", va="center", size=7, bbox=frame if colour else None)

    def arrow(
        start: tuple[float, float], end: tuple[float, float], gaps: tuple[int, int] = (7, 7)
    ) -> None:
        style = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.6, "mutation_scale": 6}
        axes.annotate("", end, start, arrowprops={**style, "shrinkA": gaps[0], "shrinkB": gaps[1]})

    steps = range(-len(wiring.first), len(_WORDS) - 1)
    for step in steps:
        box(step, 0, "LSTM", "#EEEEEE")
        arrow((step, -1), (step, 0))
        arrow((step, 0), (step + 1, 0), (13, 12) if step != steps[-1] else (13, 20))
        if step < 0:
            box(step, -1, *_INPUTS[wiring.first[step]])
            continue
        box(step, -1, _WORDS[step], "")
        box(step, 1, _WORDS[step + 1], "")
        arrow((step, 0), (step, 1), (7, 5))
        for kind in wiring.every_word:
            box(step, -1.45, "+", "")
            box(step, -1.95, *_INPUTS[kind])


TARGET = Target(
    name="architectures",
    title=TITLE,
    lack=unless(_wirings, "No member of the LSTM-A family is in this study."),
    reads=reads,
    settings=(),
    figure=figure,
)
