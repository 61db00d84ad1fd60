"""Scores across bins of rising visual overlap with the training images."""

import numpy as np
import pandas as pd

from capstudy.analysis.overlap import equal_bins
from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import TITLES
from capstudy.report.figure import Chart, canvas, legend_below
from capstudy.report.rows import main_keys
from capstudy.report.systems import ORACLE, look, title
from capstudy.report.targets import overlap

SETTINGS, reads = overlap.SETTINGS, overlap.reads
_PANELS = {"devlin": "Devlin et al.", "yao": "Yao et al.", None: "outside systems"}


def figure(results: Results) -> Chart:
    plan, keys, overlaps = results.plan, main_keys(results.plan), results.overlap()
    bins = equal_bins(overlaps, plan.study.overlap.curve_bins)
    records = []
    for system in plan.systems:
        whole = results.statistics(system)
        for number, rows in enumerate(bins, 1):
            part, where = whole.subset(rows), (system, number, len(rows), overlaps[rows].mean())
            scores, intervals = part.scores(), part.intervals()
            records += [
                (*where, key, scores[key], *intervals[key]) for key in keys if key in scores
            ]
    data = pd.DataFrame(
        records,
        columns=["system", "bin", "images", "mean_cosine", "metric", "score", "low", "high"],
    )

    papers = list(dict.fromkeys(map(plan.study.paper, plan.systems)))
    drawing = canvas(2.1 * len(papers) + 0.6)
    panels = drawing.subplots(len(papers), len(keys), squeeze=False)
    for row, paper in zip(panels, papers, strict=True):
        systems = [name for name in plan.systems if plan.study.paper(name) == paper]
        # Side by side within a bin, so that the intervals can be told apart.
        shifts = (np.arange(len(systems)) - (len(systems) - 1) / 2) * min(0.1, 0.5 / len(systems))
        for axes, key in zip(row, keys, strict=True):
            for system, shift in zip(systems, shifts, strict=True):
                own, style = (
                    data[(data["system"] == system) & (data["metric"] == key)],
                    look(system),
                )
                x, line = own["bin"] + shift, "--" if plan.study.is_oracle(system) else "-"
                axes.vlines(x, own["low"], own["high"], style.colour, linewidth=0.7, alpha=0.5)
                axes.plot(
                    x,
                    own["score"],
                    line,
                    marker=style.marker,
                    color=style.colour,
                    linewidth=0.9,
                    label=title(plan, system),
                )
            ticks = [f"{overlaps[rows].mean():.2f}" for rows in bins]
            axes.set_xticks(range(1, len(bins) + 1), ticks)
            axes.set(title=f"{TITLES[key]}, {_PANELS[paper]}", xlabel="The bin's mean overlap")
            axes.grid(axis="y")
    legend_below(drawing)
    notes = [
        f"The test images in {len(bins)} bins of equal size, by their mean cosine with their "
        f"{plan.study.overlap.neighbours} nearest training images. Bars are 95% intervals.",
        *([ORACLE] if any(map(plan.study.is_oracle, plan.systems)) else []),
    ]
    return Chart("Scores across visual overlap with training", drawing, data, notes)
