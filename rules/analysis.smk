# The verdicts, and the data of tables and figures that cannot be made without a model or images.

from capstudy.study.scoring import tuned_with
from capstudy.analysis import binned_scores, grouped_scores
from capstudy.claims import ranking
from capstudy.claims.dependencies import dependencies as claim_dependencies
from capstudy.claims.dependencies import skip_reason
from capstudy.human.summary import judged_systems
from capstudy.store.fingerprint import fingerprint


def claims_and_beams(wildcards):
    """Return the settings that verdicts depend on, and that their input files do not reflect."""
    claims, parts = plan(wildcards).claims, plan(wildcards).systems.values()
    beams = {system.name: (system.language_model or system).beam for system in parts}
    return [
        [name, claim.plain(), skip_reason(plan(wildcards), claim), *map(beams.get, claim.systems)]
        for name, claim in claims.items()
    ] + [[system.name, roles] for system in parts if (roles := tuned_with(plan(wildcards), system))]


def scoring_of_ratings(wildcards):
    """Return what the scores of rated captions depend on.

    Rated images may be in any split, so a metric that looks at images depends on all of them.
    """
    study_plan = plan(wildcards)
    looks = study_plan.study.model_roles or any(
        metric.needs_images for metric in study_plan.metric_plugins
    )
    return scoring(wildcards) | ({"images": study_plan.manifest.photographs} if looks else {})


def other_ratings(wildcards):
    inputs = plan(wildcards).metric_inputs
    from_user = wildcards.ratings == "own"
    return list(inputs.own_ratings.values()) if from_user else inputs.crowdflower.fingerprint


rule verdicts:
    """Test each claim: its difference, its interval and its verdict."""
    input:
        lambda wildcards: claim_dependencies(plan(wildcards)),
    output:
        verdicts=paths.verdicts(),
    log:
        paths.log("verdicts"),
    wildcard_constraints:
        study=ANY_STUDY,
    localrule: SMALL
    resources:
        mem_mb=memory(3000, 10),
        runtime=minutes(15, 0.2),
    params:
        claims=claims_and_beams,
        subsets=lambda wildcards: fingerprint(plan(wildcards).subsets),
        overlap=setting("overlap"),
        revision=revision("verdicts"),
    script:
        "../workflow/scripts/verdicts.py"


rule rank_systems:
    """Order the systems by one score, and test each pair of them."""
    input:
        lambda wildcards: ranking.dependencies(plan(wildcards)),
    output:
        ranking=paths.ranking(),
    log:
        paths.log("rank_systems"),
    wildcard_constraints:
        study=ANY_STUDY,
    localrule: SMALL
    resources:
        mem_mb=memory(3000, 10),
        runtime=minutes(15, 0.2),
    params:
        by=lambda wildcards: plan(wildcards).ranked_by,
        revision=revision("verdicts"),
    script:
        "../workflow/scripts/rank_systems.py"


rule score_groups:
    """Each system's scores on the test images that have each value of a column."""
    input:
        lambda wildcards: grouped_scores.dependencies(plan(wildcards)),
    output:
        scores=paths.group_scores(),
    log:
        paths.log("score_groups"),
    localrule: SMALL
    resources:
        mem_mb=memory(3000, 10),
        runtime=minutes(15, 0.2),
    params:
        groups=lambda wildcards: fingerprint(plan(wildcards).groups),
        revision=revision("report"),
    script:
        "../workflow/scripts/score_groups.py"


rule score_overlap_bins:
    """Each system's scores on the test images least and most like the training images."""
    input:
        lambda wildcards: binned_scores.dependencies(plan(wildcards)),
    output:
        scores=paths.overlap_scores(),
    log:
        paths.log("score_overlap_bins"),
    localrule: SMALL
    resources:
        mem_mb=memory(3000, 10),
        runtime=minutes(15, 0.2),
    params:
        overlap=setting("overlap"),
        revision=revision("report"),
    script:
        "../workflow/scripts/score_overlap_bins.py"


rule thumbnails:
    """Small copies of the test photographs, so that figures need nothing outside results/."""
    input:
        images=paths.images(),
    output:
        thumbnails=paths.thumbnails(),
    log:
        paths.log("thumbnails"),
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 0),
        runtime=minutes(10, 0.1),
    params:
        revision=revision("data"),
    script:
        "../workflow/scripts/thumbnails.py"


rule neighbour_thumbnails:
    """Smaller copies of the training photographs that the report shows beside the test images."""
    input:
        images=paths.images(),
        neighbours=paths.neighbours("test"),
    output:
        thumbnails=paths.neighbour_thumbnails(),
    log:
        paths.log("neighbour_thumbnails"),
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 0),
        runtime=minutes(10, 0.2),
    params:
        revision=revision("data"),
    script:
        "../workflow/scripts/neighbour_thumbnails.py"


rule expert_agreement:
    """Kendall's tau-c between each metric and the data set's expert ratings."""
    input:
        prepared=prepared_metrics("test"),
        java=java_if_official,
    output:
        agreement=paths.agreement(),
    log:
        paths.log("expert_agreement"),
    localrule: LIGHT
    conda:
        java_environment
    threads: scoring_threads
    resources:
        **scoring_resources(minutes(30, 0)),
    params:
        ratings=lambda wildcards: plan(wildcards).ratings.fingerprint,
        scoring=scoring_of_ratings,
        revision=revision("scores"),
    script:
        "../workflow/scripts/rating_agreement.py"


use rule expert_agreement as rating_agreement with:
    input:
        prepared=prepared_metrics("test"),
        captions=lambda w: [
            paths.human_captions(split) for split in ("train", "val", "test") if w.ratings == "own"
        ],
        # Flickr8k's two sets rate the same captions. Waiting for the experts' job means that the
        # captions' vectors are computed only once.
        after=lambda w: ancient([paths.agreement()] if runs_models(w) and plan(w).ratings else []),
        java=java_if_official,
    output:
        agreement=paths.agreement_with(),
    log:
        paths.log("rating_agreement.{ratings}"),
    wildcard_constraints:
        ratings="crowdflower|own",
    localrule: LIGHT
    params:
        ratings=other_ratings,
        scoring=scoring_of_ratings,
        revision=revision("scores"),


rule round_agreement:
    """Kendall's tau-c between each metric and the votes of the study's own judges."""
    input:
        paths.judgments(),
        image_table,
        lambda w: [
            paths.scores(system.name, "test")
            for system in plan(w).rows_named(*sorted(judged_systems(w.study)))
        ],
    output:
        agreement=paths.agreement_with("rounds"),
    log:
        paths.log("round_agreement"),
    localrule: SMALL
    resources:
        mem_mb=memory(3000, 0),
        runtime=minutes(20, 0),
    params:
        revision=revision("scores"),
    script:
        "../workflow/scripts/round_agreement.py"
