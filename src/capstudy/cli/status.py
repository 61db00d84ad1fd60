"""`capstudy status`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from capstudy.errors import InputError, require_package
from capstudy.store.paths import StudyPaths, stored_studies
from capstudy.text.escaping import plain


def status(
    study: Annotated[
        str | None, typer.Option(help="The study. By default, every study that has results here.")
    ] = None,
) -> None:
    """Show which systems are done, running, failed or stale, and how long a run would take."""
    require_package("snakemake", "capstudy status")
    from capstudy.graph.owners import living_owners
    from capstudy.graph.snapshot import is_untouched, read_snapshot
    from capstudy.graph.status import status_lines
    from capstudy.migrate import results_to_read

    if not (names := [study] if study else stored_studies()):
        raise InputError("No study has results here. Name one with --study, to see what it costs.")
    living = [owner.token for owner in living_owners()]
    for name in names:
        paths = StudyPaths(name, results_to_read(name))
        try:
            snapshot = read_snapshot(paths) if is_untouched(paths) else None
            lines = list(
                status_lines(name, snapshot, living) if snapshot else _planned(paths, living)
            )
        except InputError as error:
            if not Path(paths.graph()).exists():
                raise
            note = f"This describes the last run, because the study cannot be planned now: {error}"
            lines = [*status_lines(name, read_snapshot(paths), living), note]
        typer.echo("\n".join(map(plain, lines)))


def _planned(paths: StudyPaths, living: list[str]) -> list[str]:
    """Return the status lines of the study as it would be planned now."""
    from capstudy.graph.loading import rules_of
    from capstudy.graph.rules import StudyJobs
    from capstudy.graph.snapshot import Snapshot
    from capstudy.graph.status import status_lines
    from capstudy.study.home import workflow_folder
    from capstudy.study.run import Run

    # Hide the warnings about the data's problems, which a run lists.
    logging.disable(logging.WARNING)
    snakefile = Path("Snakefile") if Path("Snakefile").exists() else workflow_folder() / "Snakefile"
    run = Run.start({"studies": [name := Path(paths.folder).name]})
    with rules_of(run, snakefile) as workflow:
        jobs = StudyJobs(workflow, run.plans[name], paths.results)
        return list(status_lines(name, Snapshot.of(jobs), living))
