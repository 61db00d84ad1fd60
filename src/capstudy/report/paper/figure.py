"""A figure at a paper's width, with its title and notes as a LaTeX caption."""

from pathlib import Path

from capstudy.analysis.results import Results
from capstudy.errors import InputError
from capstudy.report import figure
from capstudy.report.catalogue import TARGETS, chart_of, origin_of
from capstudy.report.latex_text import font_commands, latex_text
from capstudy.report.table_formats import Origin
from capstudy.store.atomic import write_text
from capstudy.store.edits import sparing_edits


def write_figure(results: Results, name: str, in_a_column: bool) -> tuple[Path, Path]:
    """Write a figure as a PDF and a LaTeX float that includes it, and return both paths."""
    narrow = sorted(target.name for target in TARGETS.values() if target.fits_a_column)
    if in_a_column and name not in narrow:
        raise InputError(f"{name} needs the page's width. These fit a column: {', '.join(narrow)}.")
    pdf = Path(results.paths.for_paper(f"{name}-{'column' if in_a_column else 'page'}.pdf"))
    origin = origin_of(results.plan)
    width = figure.COLUMN if in_a_column else figure.WIDTH
    with sparing_edits(pdf.parent) as scratch, figure.style(width):
        chart = chart_of(results, name)
        if not chart.canvas.axes:
            raise InputError(f"{name} has nothing to show. {' '.join(chart.notes)}")
        figure.save_bare(chart, origin.language, scratch / pdf.name)
        write_text(scratch / f"{pdf.stem}.tex", _float(chart, origin, name, pdf.name, in_a_column))
    return pdf, pdf.with_suffix(".tex")


def _float(chart: figure.Chart, origin: Origin, name: str, pdf: str, in_a_column: bool) -> str:
    title = chart.title if chart.title.endswith("?") else f"{chart.title}."
    caption = latex_text(" ".join([title, f"{origin}.", *chart.notes]), origin.language)
    kind = "figure" if in_a_column else "figure*"
    lines = [
        rf"\begin{{{kind}}}",
        *font_commands(caption)[0],
        r"\centering",
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{pdf}}}",
        rf"\caption{{{caption}}}",
        rf"\label{{fig:{name}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"
