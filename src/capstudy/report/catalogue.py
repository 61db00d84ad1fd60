"""Every table and figure by name: what each depends on, and making it."""

import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

from capstudy.analysis.results import Results
from capstudy.report import figure
from capstudy.report.table import Table
from capstudy.report.table_formats import TABLE_FORMS, Origin
from capstudy.report.target import Target
from capstudy.store.atomic import write_text
from capstudy.study.papers import papers
from capstudy.study.plan import Plan


def _targets_in(package: str) -> Iterator[Target]:
    """Return the targets of a package's modules: tables first, then figures, then any others."""
    names = [module.name for module in pkgutil.iter_modules(import_module(package).__path__)]
    names.sort(key=lambda name: (not name.startswith("table_"), not name.startswith("figure_")))
    modules = (import_module(f"{package}.{name}") for name in names)
    return (vars(module)["TARGET"] for module in modules if "TARGET" in vars(module))


TARGETS = {target.name: target for target in _targets_in("capstudy.report.targets")} | {
    target.name: replace(target, section=paper.authors)
    for paper in papers().values()
    for target in _targets_in(f"capstudy.papers.{paper.name}")
}
TABLES = {name: target.table for name, target in TARGETS.items() if target.table}
FIGURES = {name: target.figure for name, target in TARGETS.items() if target.figure}


def targets_of(plan: Plan) -> list[str]:
    """Return the names of a study's targets.

    A cross-validated study has only the targets that pool its folds. Each fold has them all.
    """
    return [name for name, target in TARGETS.items() if target.pools_folds or not plan.folds]


def files_of(name: str, plan: Plan) -> list[str]:
    """Return the files that a target writes."""
    return [
        *(plan.paths.table(name, suffix) for suffix in TABLE_FORMS if name in TABLES),
        *(plan.paths.figure(name, suffix) for suffix in ("pdf", "png", "csv") if name in FIGURES),
    ]


def reads(name: str, plan: Plan) -> list[str]:
    return list(dict.fromkeys(TARGETS[name].reads(plan)))


def shown(name: str, plan: Plan) -> dict[str, Any]:
    """Return what a target takes from the plan. A change in any of it redraws the target."""
    settings, systems = plan.study.plain(), [*plan.rows, *map(plan.systems.get, plan.partial)]
    hidden = [row.name for row in plan.rows if row.name not in plan.plain_names]
    return {
        "systems": [[system.name, *system.remarks] for system in systems if system],
        "labels": plan.labels(),
        **({"hidden": hidden} if hidden else {}),
        "state": TARGETS[name].state(plan),
        **{block: settings[block] for block in TARGETS[name].settings},
    }


def origin_of(plan: Plan) -> Origin:
    labels = [*plan.labels(), *(["stale results"] if plan.staleness else [])]
    return Origin(plan.name, labels, plan.study.language.code)


def save_table(plan: Plan, name: str, table: Table) -> None:
    for suffix, render in TABLE_FORMS.items():
        write_text(plan.paths.table(name, suffix), render(table, origin_of(plan)))


def write_table(results: Results, name: str) -> None:
    save_table(results.plan, name, TABLES[name](results))


def draw_figure(results: Results, name: str) -> None:
    plan = results.plan
    with figure.style():
        chart = FIGURES[name](results)
        figure.save(chart, origin_of(plan), plan.paths.figure(name, "csv"))
