# What a study takes from its substudies: the best points of sweeps, and the folds' pooled scores.

from capstudy.analysis.sweeps import choice_dependencies
from capstudy.systems.sweeps.system import SweptSystem


def swept(wildcards):
    return plan(wildcards).systems.of(SweptSystem)[wildcards.system]


def point_captions(wildcards):
    systems = (plan(wildcards).source(point)[1] for point in swept(wildcards).points)
    return [system.paths.captions(system.name, "test") for system in systems]


rule choose_point:
    """Keep the point of a sweep that has the best validation score."""
    input:
        lambda wildcards: choice_dependencies(plan(wildcards), swept(wildcards)),
    output:
        choice=paths.point_choice(),
    log:
        paths.log("choose_point.{system}"),
    wildcard_constraints:
        system=names_of(SweptSystem),
    localrule: True
    params:
        points=lambda wildcards: swept(wildcards).points,
        choose_by=lambda wildcards: swept(wildcards).choose_by,
    script:
        "../workflow/scripts/choose_point.py"


rule chosen_captions:
    """Take the test captions of a sweep's chosen point."""
    input:
        choice=paths.point_choice(),
        captions=point_captions,
    output:
        captions=paths.captions(split="test"),
    log:
        paths.log("chosen_captions.{system}"),
    wildcard_constraints:
        system=names_of(SweptSystem),
    localrule: True
    script:
        "../workflow/scripts/chosen_captions.py"


rule pool_images:
    """The test images of every fold, one fold after another."""
    input:
        lambda wildcards: [fold.paths.images() for fold in plan(wildcards).folds],
    output:
        images=paths.images(),
    log:
        paths.log("pool_images"),
    wildcard_constraints:
        study=CROSS_VALIDATED,
    localrule: True
    script:
        "../workflow/scripts/pool_images.py"


rule pool_scores:
    """Gather one system's statistics on the test images of every fold."""
    input:
        lambda w: [fold.paths.scores(w.system, "test") for fold in plan(w).folds],
    output:
        statistics=paths.scores(split="test"),
    log:
        paths.log("pool_scores.{system}"),
    wildcard_constraints:
        study=CROSS_VALIDATED,
    localrule: True
    script:
        "../workflow/scripts/pool_scores.py"
