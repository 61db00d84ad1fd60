"""Scores across bins of rising visual overlap with the training images."""

import numpy as np

from capstudy.analysis.results import Results
from capstudy.analysis.stored import OVERLAP_SCORES
from capstudy.papers.devlin import table_7_overlap
from capstudy.report.figure import Chart, legend_below, panel_grid
from capstudy.report.rows import main_keys
from capstudy.report.target import Target, every_row
from capstudy.study.papers import paper_of, papers
from capstudy.systems.base import ORACLE

TITLE = "Scores across visual overlap with training"


def figure(results: Results) -> Chart:
    plan, keys = results.plan, main_keys(results.plan)
    data = results.table(results.paths.overlap_scores(), OVERLAP_SCORES)
    data = data[data["bin"].str.isdigit() & data["metric"].isin(keys)].astype({"bin": int})
    bins = data.groupby("bin")["mean_cosine"].first()

    groups = list(dict.fromkeys(map(paper_of, plan.rows)))
    # No more than three panels fit side by side, so with more scores each has a row.
    turned = len(keys) > 3
    drawing, grid = panel_grid(len(keys) * len(groups), 2.1, len(groups) if turned else len(keys))
    for number, paper in enumerate(groups):
        row = grid[number :: len(groups)] if turned else grid[number * len(keys) :][: len(keys)]
        systems = [system for system in plan.rows if paper_of(system) == paper]
        authors = papers()[paper].authors if paper else "other systems"
        # Shift the systems sideways within a bin, so that their intervals can be told apart.
        shifts = (np.arange(len(systems)) - (len(systems) - 1) / 2) * min(0.1, 0.5 / len(systems))
        for axes, key in zip(row, keys, strict=True):
            for system, shift in zip(systems, shifts, strict=True):
                curve = data[(data["system"] == system.name) & (data["metric"] == key)]
                x, line, style = (
                    curve["bin"] + shift,
                    "--" if system.is_oracle else "-",
                    system.description,
                )
                axes.vlines(x, curve["low"], curve["high"], style.colour, linewidth=0.7, alpha=0.5)
                axes.plot(
                    x,
                    curve["score"],
                    line,
                    marker=style.marker,
                    color=style.colour,
                    linewidth=0.9,
                    label=system.title,
                )
            axes.set_xticks(bins.index, [f"{cosine:.2f}" for cosine in bins])
            axes.set(
                title=f"{plan.measures.titles[key]}, {authors}", xlabel="The bin's mean overlap"
            )
            axes.grid(axis="y")
    legend_below(drawing)
    notes = [
        f"The test images in {len(bins)} bins of equal size, by their mean cosine with their "
        f"{plan.study.overlap.neighbours} nearest training images. Bars are 95% intervals.",
        *([ORACLE] if any(system.is_oracle for system in plan.rows) else []),
    ]
    return Chart(TITLE, drawing, data, notes)


TARGET = Target(
    name="overlap_curve",
    title=TITLE,
    lack=table_7_overlap.lack,
    systems=every_row,
    reads=table_7_overlap.reads,
    settings=("overlap",),
    figure=figure,
    fits_a_column=True,
)
