# The rules that make every table and figure, from the modules of capstudy.report.targets, and the report.

from capstudy.report.catalogue import FIGURES, TABLES, files_of, reads, shown
from capstudy.report.html import page

# The target rules that `all` asks for.
TARGETS = []


def target(name):
    """The input of the rule `name`: its files in every study. It becomes part of `all`."""
    TARGETS.append(name)
    files = ["report/index.html"] if name == "report" else files_of(name)
    return [f"results/{study}/{file}" for study in RUN.plans for file in files]


def listed(path, kind):
    """An output that `snakemake --report` shows."""
    return report(path, "../workflow/report/target.rst", "{study}", kind, labels={"name": "{name}"})


def stored_results(wildcards):
    return [f"results/{wildcards.study}/{file}" for file in reads(wildcards.name, plan(wildcards))]


rule write_table:
    """Write one table from stored results, as CSV, Markdown and LaTeX."""
    input:
        stored_results,
    output:
        listed("results/{study}/tables/{name}.csv", "Tables"),
        multiext("results/{study}/tables/{name}", ".md", ".tex"),
    log:
        "results/{study}/logs/write_table.{name}.log",
    wildcard_constraints:
        name=one_of(TABLES),
    localrule: True
    params:
        shown=lambda wildcards: shown(wildcards.name, plan(wildcards)),
        revision=REVISIONS["report"],
    script:
        "../workflow/scripts/write_table.py"


rule draw_figure:
    """Draw one figure from stored results, as PDF and PNG, with its data as CSV."""
    input:
        stored_results,
    output:
        listed("results/{study}/figures/{name}.png", "Figures"),
        multiext("results/{study}/figures/{name}", ".pdf", ".csv"),
    log:
        "results/{study}/logs/draw_figure.{name}.log",
    wildcard_constraints:
        name=one_of(FIGURES),
    localrule: True
    params:
        shown=lambda wildcards: shown(wildcards.name, plan(wildcards)),
        revision=REVISIONS["report"],
    script:
        "../workflow/scripts/draw_figure.py"


rule write_report:
    """Gather the verdicts, tables, figures and test images in a folder that opens offline."""
    input:
        lambda w: [f"results/{w.study}/{file}" for file in page.reads(plan(w))],
    output:
        "results/{study}/report/index.html",
        directory("results/{study}/report/files"),
    log:
        "results/{study}/logs/write_report.log",
    localrule: True
    params:
        shown=lambda wildcards: page.shown(plan(wildcards)),
        revision=REVISIONS["report"],
    script:
        "../workflow/scripts/write_report.py"


rule write_partial_table:
    """Every system's scores on just the test images that an outside system has."""
    input:
        lambda wildcards: expand(
            "results/{{study}}/scores/on-{{outside}}/{system}.test.parquet",
            system=plan(wildcards).comparable_systems(wildcards.outside),
        ),
    output:
        multiext("results/{study}/tables/scores-on-{outside}", ".csv", ".md", ".tex"),
    log:
        "results/{study}/logs/write_partial_table.{outside}.log",
    localrule: True
    params:
        shown=lambda wildcards: shown("scores", plan(wildcards)),
        revision=REVISIONS["report"],
    script:
        "../workflow/scripts/write_partial_table.py"
