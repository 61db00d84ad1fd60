# The rules that make every table and figure, and the report.

from capstudy.analysis.results import remark_files
from capstudy.report.catalogue import FIGURES, TABLES, files_of, possible_targets, reads, shown
from capstudy.report.html import page

REPORTED = [study_plan for each in RUN.plans.values() for study_plan in (each, *each.folds)]


def target(name):
    """Return the files of a table or figure in every study, even where it has nothing to show."""
    plans = (each for each in REPORTED if name in possible_targets(each))
    return [file for each in plans for file in files_of(name, each, is_asked_for=True)]


def listed(path, kind):
    """Mark an output so that `snakemake --report` shows it."""
    return report(path, "../workflow/report/target.rst", "{study}", kind, labels={"name": "{name}"})


def stored_results(wildcards):
    return reads(wildcards.name, plan(wildcards))


rule write_table:
    """Write one table from stored results, as CSV, Markdown and LaTeX."""
    input:
        stored_results,
    output:
        listed(paths.table(suffix="csv"), "Tables"),
        [paths.table(suffix=suffix) for suffix in ("md", "tex")],
    log:
        paths.log("write_table.{name}"),
    wildcard_constraints:
        study=ANY_STUDY,
        name=one_of(TABLES),
    localrule: True
    params:
        shown=lambda wildcards: shown(wildcards.name, plan(wildcards)),
        revision=revision("report"),
    script:
        "../workflow/scripts/write_table.py"


rule draw_figure:
    """Draw one figure from stored results, as PDF and PNG, with its data as CSV."""
    input:
        stored_results,
    output:
        listed(paths.figure(suffix="png"), "Figures"),
        [paths.figure(suffix=suffix) for suffix in ("pdf", "csv")],
    log:
        paths.log("draw_figure.{name}"),
    wildcard_constraints:
        study=ANY_STUDY,
        name=one_of(FIGURES),
    localrule: True
    params:
        shown=lambda wildcards: shown(wildcards.name, plan(wildcards)),
        revision=revision("report"),
    script:
        "../workflow/scripts/draw_figure.py"


rule write_report:
    """Gather the verdicts, tables, figures and test images in a folder that opens offline."""
    input:
        lambda wildcards: page.reads(plan(wildcards)),
    output:
        paths.report(),
        directory(paths.report_files()),
    log:
        paths.log("write_report"),
    wildcard_constraints:
        study=ANY_STUDY,
    localrule: True
    params:
        shown=lambda wildcards: page.shown(plan(wildcards)),
        revision=revision("report"),
    script:
        "../workflow/scripts/write_report.py"


rule write_partial_table:
    """Every system's scores on just the test images that an outside system has."""
    input:
        lambda w: [
            paths.scores_on(w.outside, system.name, "test")
            for system in plan(w).comparable_systems(w.outside)
        ],
        lambda wildcards: remark_files(plan(wildcards).rows),
    output:
        [paths.table("scores-on-{outside}", suffix) for suffix in ("csv", "md", "tex")],
    log:
        paths.log("write_partial_table.{outside}"),
    localrule: True
    params:
        shown=lambda wildcards: shown("scores", plan(wildcards)),
        revision=revision("report"),
    script:
        "../workflow/scripts/write_partial_table.py"
