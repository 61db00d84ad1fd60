"""`capstudy redraw`."""

from pathlib import Path
from typing import Annotated

import typer

from capstudy.errors import InputError, first_few


def redraw(
    target: Annotated[str, typer.Argument(help="A table or figure by name, or `report`.")],
    study: Annotated[str, typer.Option(help="A folder of results/.")],
) -> None:
    """Make one table or figure again from stored results. It never trains."""
    from capstudy.analysis.results import Results
    from capstudy.errors import suggestion
    from capstudy.report import catalogue, drawing
    from capstudy.report.html import page
    from capstudy.report.staleness import staleness_warnings
    from capstudy.study.run import saved_plan

    if target not in (known := [*catalogue.MODULES, "report"]):
        raise InputError(f"There is no target '{target}'; {suggestion(target, known)}")
    results = Results(saved_plan(study), Path("results", study))
    is_report, again = target == "report", f"snakemake {target} --cores 2 --config studies={study}"
    files = page.reads(results.plan) if is_report else catalogue.reads(target, results.plan)
    if missing := [file for file in files if not (results.folder / file).exists()]:
        raise InputError(f"{results.folder} lacks {first_few(missing, 3)}. Run: {again}")
    for doubt in staleness_warnings(results, files):
        typer.echo(f"Warning: the stored results may be stale. {doubt} Run: {again}", err=True)
    if is_report:
        page.write_report(results)
    if target in catalogue.TABLES:
        drawing.write_table(results, target)
    if target in catalogue.FIGURES:
        drawing.draw_figure(results, target)
    for file in ["report/index.html"] if is_report else catalogue.files_of(target):
        typer.echo(results.folder / file)
