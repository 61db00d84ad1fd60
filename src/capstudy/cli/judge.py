"""`capstudy judge`: serve a study's rounds, export them, and take answers in."""

import socket
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from capstudy.errors import InputError
from capstudy.store.paths import StudyPaths

if TYPE_CHECKING:
    from capstudy.human.rounds import Round

judge = typer.Typer()
StudyName = Annotated[str, typer.Option("--study", help="The study whose rounds these are.")]
RoundName = Annotated[str | None, typer.Option("--round", help="One round. By default, all.")]


class Platform(StrEnum):
    MTURK = "mturk"
    LABEL_STUDIO = "label-studio"
    CSV = "csv"


@judge.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    study: StudyName = "",
    name: RoundName = None,
    judges: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10_000,
            help="Links for each protocol. By default, the fewest that can finish.",
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    url: Annotated[
        str | None, typer.Option(help="How judges reach the server, if behind a proxy.")
    ] = None,
) -> None:
    """Serve the judging page, and print each judge's link."""
    if context.invoked_subcommand:
        return
    if not study:
        raise InputError("Name the study: capstudy judge --study NAME")
    import uvicorn

    from capstudy.human.responses import ResponseStore
    from capstudy.human.server import make_app

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Try another --port."
        ) from None
    rounds = _issued(study, name)
    app = make_app(rounds)
    shown = socket.getfqdn() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = (url or f"http://{shown}:{listener.getsockname()[1]}").rstrip("/")
    for issued in rounds:
        for protocol in issued.sheet:
            fewest = issued.fewest_judges(protocol)
            typer.echo(
                f"Round {issued.name}, {protocol}: {issued.needed(protocol):,} judgments, by at "
                f"least {fewest} judges"
            )
            for invited in ResponseStore(issued).invite(protocol, judges or fewest):
                typer.echo(f"  {invited.name}  {address}/judge/{invited.token}/")
    typer.echo(
        "Send each person one link. Serving; Ctrl-C stops, and the links work again next time."
    )
    # The access log would hold the links.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


@judge.command()
def export(
    platform: Platform,
    study: StudyName,
    name: RoundName = None,
    to: Annotated[Path, typer.Option(help="Each round gets a folder below this one.")] = Path(
        "exports"
    ),
    photographs_url: Annotated[
        str | None,
        typer.Option(
            help="Where you will host the photographs. By default, human.photographs_url."
        ),
    ] = None,
) -> None:
    """Write a round's batches, template and photographs, without the key."""
    from capstudy.human import export
    from capstudy.study.run import saved_plan

    url = photographs_url or saved_plan(study).study.human.photographs_url
    if not url and platform != Platform.CSV:
        raise InputError(
            "Say where the photographs will be hosted: --photographs-url, or human.photographs_url."
        )
    if url and platform == Platform.MTURK and not url.startswith("https://"):
        raise InputError(
            f"Mechanical Turk shows photographs from https:// addresses only, not {url}."
        )
    for issued in _issued(study, name):
        folder = to / f"{study}-{issued.name}-{platform}"
        export.export(issued, platform, folder, url or "../photographs")
        hosting = f" Host the files of its photographs/ at {url}." if url else ""
        typer.echo(
            f"Wrote {folder}. Each task needs {issued.key.settings.judgments} judges.{hosting}"
        )


@judge.command("import")
def take_in(files: list[Path], study: StudyName) -> None:
    """Check files of answers, and copy each to the round that it belongs to."""
    from capstudy.human.answer_files import keep_answers, read_answers, read_lines
    from capstudy.human.rounds import Round, issued_folders

    rounds, checked = list(map(Round.load, issued_folders(study))), []
    for path in files:
        items = {line.answer.item for line in read_lines(path)}
        if not (issued := next((own for own in rounds if items & own.items.keys()), None)):
            raise InputError(f"{path} names no item of any round issued under judgments/{study}.")
        if not (lines := read_answers(path, issued)):
            raise InputError(f"{path} has no answers filled in.")
        checked.append((path, issued, sum(not line.void for line in lines)))
    for path, issued, count in checked:
        keep_answers(issued, path)
        typer.echo(f"{path}: {count:,} answers, for the round {issued.name}.")
    typer.echo("Run the study again to bring its tables up to date.")


@judge.command()
def status(study: StudyName) -> None:
    """Count each issued round's judgments."""
    from capstudy.human.rounds import Round, issued_folders
    from capstudy.human.tally import all_answers, tally

    if not issued_folders(study):
        typer.echo(f"No round of {study} has been issued.")
    for issued in map(Round.load, issued_folders(study)):
        answers = all_answers(issued)
        for protocol in issued.sheet:
            typer.echo(tally(issued, protocol, answers).summary)


def _issued(study: str, name: str | None) -> list["Round"]:
    """The rounds asked for. A draft is issued now."""
    from capstudy.errors import suggestion
    from capstudy.human.drafts import current_draft
    from capstudy.human.rounds import Round, issue, issued_folders
    from capstudy.study.run import saved_plan

    folders = {folder.name: folder for folder in issued_folders(study)}
    # Issued rounds can be served from a copy of judgments/ alone.
    plan = saved_plan(study) if not folders or Path(StudyPaths(study).plan()).exists() else None
    known = list(dict.fromkeys([*folders, *(plan.rounds if plan else ())]))
    if not known:
        raise InputError(f"The study {study} has no round. Name its systems under human.rounds.")
    if name and name not in known:
        raise InputError(f"The study {study} has no round '{name}'; {suggestion(name, known)}")
    rounds = []
    for own in [name] if name else known:
        if own in folders:
            rounds.append(Round.load(folders[own]))
        elif plan and (draft := current_draft(plan, own)):
            rounds.append(issue(draft, study, plan.manifest.root))
        else:
            raise InputError(
                f"The round {own} has no draft of the present captions and settings. Draw it up "
                f"first: snakemake human_sets --cores 2 --config studies={study}"
            )
        rounds[-1].check_photographs()
    return rounds
