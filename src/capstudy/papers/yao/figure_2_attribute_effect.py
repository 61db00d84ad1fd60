"""How attributes change what comes next (Yao et al., Figure 2)."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from capstudy.analysis.results import Results, attribute_files, picture_files
from capstudy.analysis.stored import FIRST_DIVERGENCE
from capstudy.report.cards import show_picture
from capstudy.report.figure import MUTED, Chart, canvas, wrapped
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.neural.system import NeuralSystem
from capstudy.text.escaping import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "What attributes change"
COMPARED = ("lstm", "lstm-a3")
_END = "</s>"


def _has_both(plan: Plan) -> bool:
    is_there = set(COMPARED) <= plan.systems.of(NeuralSystem).keys()
    return is_there and not any(map(plan.study.hides, COMPARED))


def reads(plan: Plan) -> list[str]:
    return [plan.paths.first_divergence(), *picture_files(plan), *attribute_files(plan)]


def figure(results: Results) -> Chart:
    examples = results.record(results.paths.first_divergence(), FIRST_DIVERGENCE)["examples"]
    if not examples:
        return Chart.empty(TITLE, "lstm and lstm-a3 give every test image the same caption.")
    pictures = results.pictures([example["image_id"] for example in examples])
    drawing, records = canvas(1.55 * len(examples)), []
    panels = drawing.subplots(len(examples), 4, squeeze=False, width_ratios=[1.15, 0.7, 1.2, 1.2])
    for example, (photograph, detected, *models) in zip(examples, panels, strict=True):
        image_id, prefix = example["image_id"], example["prefix"]
        show_picture(photograph, pictures.get(image_id))
        bars = {"detector": results.attributes(6, [example["row"]])[0], **example["next"]}
        _bars(detected, bars["detector"], MUTED, "Attributes")
        for axes, (system, caption) in zip(models, example["captions"].items(), strict=True):
            word, *rest = caption.removeprefix(prefix).split() or [_END]
            marked = " ".join([f"[{'end' if word == _END else word}]", *rest])
            style = results.plan.systems[system].description
            written = results.study.language.write(f"{prefix} {marked}".strip())
            heading = f"{style.title}: {written}"
            _bars(
                axes,
                bars[system],
                style.colour,
                wrapped(heading, 1.55, 6.5, 4),
                word,
            )
        records += [
            (image_id, prefix, source, *bar)
            for source, chances in bars.items()
            for bar in chances.items()
        ]
    note = (
        f"A seeded random sample (seed {results.study.seed}) of the test images whose two captions "
        "differ. The bars are each model's probabilities for the bracketed word, the first at "
        "which they part. Beam search need not take the likeliest."
    )
    data = pd.DataFrame(records, columns=["image_id", "prefix", "source", "word", "probability"])
    return Chart(TITLE, drawing, data, [note])


def _bars(
    axes: "Axes", chances: Mapping[str, float], colour: str, heading: str, taken: str = ""
) -> None:
    bars = axes.barh(range(len(chances)), list(chances.values()), color=colour, height=0.7)
    for bar, word in zip(bars, chances, strict=True):
        bar.set_alpha(1 if word == taken or not taken else 0.4)
    axes.bar_label(bars, fmt="%.2f", size=6, padding=2)
    axes.set_yticks(range(len(chances)), ["(end)" if w == _END else plain(w)[:16] for w in chances])
    axes.set(xlim=(0, 1.35), xticks=[], ylim=(len(chances) - 0.4, -0.6))
    axes.set_title(heading, size=6.5)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0, labelsize=6.5)


TARGET = Target(
    name="attribute_effect",
    title=TITLE,
    lack=unless(_has_both, "This needs both lstm and lstm-a3, and the study lacks at least one."),
    reads=reads,
    settings=(),
    figure=figure,
)
