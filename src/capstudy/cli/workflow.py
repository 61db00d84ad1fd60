"""`capstudy init` and `capstudy run`: the workflow, outside a checkout."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from capstudy.errors import InputError, first_few, require_package
from capstudy.store.atomic import write_text
from capstudy.study.home import workflow_folder

_COPIED = ("config", "profiles", "slurm")


def init(
    folder: Annotated[Path, typer.Argument(help="The working folder. It is made if need be.")],
) -> None:
    """Make a working folder, with a Snakefile, study files and profiles to edit."""
    from capstudy.study.papers import papers

    home = workflow_folder()
    sources = {folder / "Snakefile": [home / "workflow/Snakefile"]} | {
        folder / path.relative_to(home): [path]
        for name in _COPIED
        for path in sorted((home / name).rglob("*"))
        if path.is_file()
    }
    sources[folder / "config/claims.yaml"] = [paper.claims_file for paper in papers().values()]
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} cannot be a folder: a file has its name, or its parent's.")
    kept = [path for path in sources if path.exists()]
    for path, parts in sources.items():
        if path not in kept:
            write_text(path, "\n".join(part.read_text(encoding="utf-8") for part in parts))
    if kept:
        typer.echo(f"Kept as they were: {first_few(kept)}.")
    typer.echo(f"{folder} is ready. There, `snakemake --cores 2` runs the demo.")


def run(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run studies in the current folder. The arguments are Snakemake's."""
    require_package("snakemake", "Running a study")
    home, given = workflow_folder(), list(arguments or [])
    # Snakemake looks for profiles below the current folder, so point it to the packaged ones if
    # this folder has none. The user's arguments come last, because an option's last value wins.
    defaults = []
    if not Path("profiles/default").is_dir():
        defaults += ["--workflow-profile", str(home / "profiles/default")]
    if not Path("slurm").is_dir():
        given = _with_packaged_profile(given, home / "slurm")
    command = [sys.executable, "-m", "snakemake", *defaults, "--snakefile", str(home / "Snakefile")]
    os.execv(sys.executable, [*command, *given])


def _with_packaged_profile(arguments: list[str], profile: Path) -> list[str]:
    return [
        str(profile)
        if (before, argument) == ("--profile", "slurm")
        else f"--profile={profile}"
        if argument == "--profile=slurm"
        else argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
    ]
