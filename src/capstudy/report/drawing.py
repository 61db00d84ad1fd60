"""Making a table or a figure by its name."""

from capstudy.analysis.results import Results
from capstudy.report import figure
from capstudy.report.catalogue import MODULES
from capstudy.report.table import Table
from capstudy.report.table_formats import as_csv, as_latex, as_markdown
from capstudy.store.atomic import write_text


def save_table(results: Results, name: str, table: Table) -> None:
    for suffix, render in {"csv": as_csv, "md": as_markdown, "tex": as_latex}.items():
        write_text(results.folder / f"tables/{name}.{suffix}", render(table, results.origin))


def write_table(results: Results, name: str) -> None:
    save_table(results, name, MODULES[name].table(results))


def draw_figure(results: Results, name: str) -> None:
    with figure.style():
        figure.save(
            MODULES[name].figure(results), results.origin, results.folder / "figures" / name
        )
