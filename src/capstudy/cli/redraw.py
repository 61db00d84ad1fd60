"""`capstudy redraw`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from capstudy.errors import InputError, first_few, suggestion


def redraw(
    target: Annotated[str, typer.Argument(help="A table or figure by name, or `report`.")],
    study: Annotated[str, typer.Option(help="A folder of results/.")],
) -> None:
    """Make one table or figure again from stored results. It never trains."""
    from capstudy.analysis.binned_scores import write_binned_scores
    from capstudy.analysis.results import Results
    from capstudy.claims.evidence import write_verdicts
    from capstudy.graph.staleness import staleness_warnings
    from capstudy.report import catalogue
    from capstudy.report.html import page
    from capstudy.study.run import saved_plan

    if target not in (known := [*catalogue.MODULES, "report"]):
        raise InputError(f"There is no target '{target}'; {suggestion(target, known)}")
    plan = saved_plan(study)
    paths, is_report = plan.paths, target == "report"
    again = f"snakemake {target} --cores 2 --config studies={study}"
    files = page.reads(plan) if is_report else catalogue.reads(target, plan)
    missing = [file for file in files if not Path(file).exists()]
    # Release 0.1.0 did not store these two. They can be worked out, unless that runs a plugin.
    derived = {paths.verdicts(): write_verdicts, paths.overlap_scores(): write_binned_scores}
    if lacking := [file for file in missing if file not in derived or plan.metric_plugins]:
        names = (os.path.relpath(file, paths.folder) for file in lacking)
        raise InputError(f"{paths.folder} lacks {first_few(names, 3)}. Run: {again}")
    staleness = list(staleness_warnings(Results(plan), files))
    results = Results(plan.model_copy(update={"staleness": staleness}))
    with TemporaryDirectory() as scratch:
        for file in missing:
            results.substitutes[file] = Path(scratch, Path(file).name)
            derived[file](results, results.substitutes[file])
        if is_report:
            page.write_report(results)
        if target in catalogue.TABLES:
            catalogue.write_table(results, target)
        if target in catalogue.FIGURES:
            catalogue.draw_figure(results, target)
    for warning in staleness:
        typer.echo(f"Warning: the stored results may be stale. {warning} Run: {again}", err=True)
    for file in [paths.report()] if is_report else catalogue.files_of(target, plan):
        typer.echo(file)
