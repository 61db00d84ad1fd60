# Scoring. It knows nothing of how a caption was made.


wildcard_constraints:
    outside=one_of(name for each in RUN.plans.values() for name in each.outside),


def scoring(wildcards):
    """The options of `Scorer`."""
    evaluation = study(wildcards).evaluation
    options = {"metrics": list(evaluation.metrics), "official": evaluation.scorer == "official"}
    return {**options, "java": evaluation.java} if options["official"] else options


def java_if_official(wildcards):
    return ["results/{study}/scores/java.checked"] if scoring(wildcards)["official"] else []


def java_environment(wildcards):
    return "../envs/java.yaml" if scoring(wildcards)["official"] else None


def spice_if_asked(references):
    """SPICE has a job of its own, against the table of that name under data/."""
    path = f"results/{{study}}/scores/spice/{references}/{{system}}.{{split}}.parquet"
    return lambda wildcards: [path] if study(wildcards).evaluation.spice else []


rule outside_captions:
    """Take an outside system's test captions from the snapshot of its results file."""
    input:
        images="results/{study}/data/images.parquet",
    output:
        captions="results/{study}/captions/{outside}.test.json",
    log:
        "results/{study}/logs/outside_captions.{outside}.log",
    localrule: True
    params:
        results=lambda wildcards: plan(wildcards).outside[wildcards.outside].fingerprint,
    script:
        "../workflow/scripts/outside_captions.py"


rule references:
    """The captions that scores are taken against: all, or a seeded few for each image."""
    input:
        captions="results/{study}/data/captions.{split}.parquet",
    output:
        table="results/{study}/data/references.{split}.parquet",
        coco="results/{study}/references/{split}.json",
    log:
        "results/{study}/logs/references.{split}.log",
    localrule: True
    params:
        kept=setting("evaluation.references"),
        seed=lambda w: study(w).seed if study(w).evaluation.references else None,
        revision=REVISIONS["data"],
    script:
        "../workflow/scripts/references.py"


rule references_of_outside:
    """The references of just those test images that an outside system has."""
    input:
        captions="results/{study}/captions/{outside}.test.json",
        references="results/{study}/data/references.test.parquet",
    output:
        references="results/{study}/data/references-on-{outside}.test.parquet",
    log:
        "results/{study}/logs/references_of_outside.{outside}.log",
    localrule: True
    script:
        "../workflow/scripts/references_of_outside.py"


rule check_java:
    """Start Java first of all, so that a lack of it shows before any training."""
    output:
        checked="results/{study}/scores/java.checked",
    log:
        "results/{study}/logs/check_java.log",
    priority: 10
    conda:
        java_environment
    resources:
        mem_mb=memory(2000, 0),
        runtime=minutes(10, 0),
    params:
        spice=False,
    script:
        "../workflow/scripts/check_java.py"


use rule check_java as check_spice with:
    output:
        checked="results/{study}/scores/spice.checked",
    log:
        "results/{study}/logs/check_spice.log",
    # It may fetch CoreNLP, and compute nodes often have no network.
    localrule: True
    conda:
        "../envs/java.yaml"
    params:
        spice=True,


rule spice:
    """SPICE on each image, in all and by category (Anderson et al. 2016)."""
    input:
        captions="results/{study}/captions/{system}.{split}.json",
        references="results/{study}/data/{references}.{split}.parquet",
        checked="results/{study}/scores/spice.checked",
    output:
        statistics="results/{study}/scores/spice/{references}/{system}.{split}.parquet",
    log:
        "results/{study}/logs/spice.{references}.{system}.{split}.log",
    benchmark:
        "results/{study}/benchmarks/spice.{references}.{system}.{split}.tsv"
    wildcard_constraints:
        references="[^/]+",
    conda:
        "../envs/java.yaml"
    threads: threads
    resources:
        mem_mb=memory(10000, 10),
        runtime=minutes(30, 3),
    params:
        official=lambda wildcards: scoring(wildcards)["official"],
        revision=REVISIONS["scores"],
    script:
        "../workflow/scripts/spice.py"


rule score_system:
    """Each metric's statistics on each image."""
    input:
        captions="results/{study}/captions/{system}.{split}.json",
        references="results/{study}/data/references.{split}.parquet",
        spice=spice_if_asked("references"),
        java=java_if_official,
    output:
        statistics="results/{study}/scores/{system}.{split}.parquet",
    log:
        "results/{study}/logs/score_system.{system}.{split}.log",
    localrule: SMALL
    conda:
        java_environment
    resources:
        mem_mb=memory(3000, 10),
        runtime=minutes(10, 0.1),
    params:
        scoring=scoring,
        revision=REVISIONS["scores"],
    script:
        "../workflow/scripts/score_system.py"


use rule score_system as score_system_on_all_references with:
    input:
        captions="results/{study}/captions/{system}.{split}.json",
        references="results/{study}/data/captions.{split}.parquet",
        spice=spice_if_asked("captions"),
        java=java_if_official,
    output:
        statistics="results/{study}/scores/all-references/{system}.{split}.parquet",
    log:
        "results/{study}/logs/score_system_on_all_references.{system}.{split}.log",
    localrule: SMALL


use rule score_system as score_system_on_outside_images with:
    input:
        captions="results/{study}/captions/{system}.{split}.json",
        references="results/{study}/data/references-on-{outside}.{split}.parquet",
        spice=spice_if_asked("references-on-{outside}"),
        java=java_if_official,
    output:
        statistics="results/{study}/scores/on-{outside}/{system}.{split}.parquet",
    log:
        "results/{study}/logs/score_system_on_outside_images.{outside}.{system}.{split}.log",
    localrule: SMALL


use rule score_system as score_ceiling with:
    input:
        captions="results/{study}/rerank/ceiling/{lists}.test.json",
        references="results/{study}/data/references.test.parquet",
        spice=[],
        java=java_if_official,
    output:
        statistics="results/{study}/scores/ceiling/{lists}.test.parquet",
    log:
        "results/{study}/logs/score_ceiling.{lists}.log",
    localrule: SMALL


def of_members(suffix):
    return lambda wildcards: [
        f"results/{{study}}/decodes/{{variant}}/{member}.{suffix}"
        for member in variant(wildcards).members
    ]


rule score_decodes:
    """Corpus scores of each seed and the ensemble, at each beam size, on both splits."""
    input:
        decodes=of_members("parquet"),
        perplexities=of_members("perplexity.json"),
        val="results/{study}/data/references.val.parquet",
        test="results/{study}/data/references.test.parquet",
        java=java_if_official,
    output:
        scores="results/{study}/decodes/{variant}/scores.parquet",
        statistics="results/{study}/decodes/{variant}/statistics.parquet",
    log:
        "results/{study}/logs/score_decodes.{variant}.log",
    benchmark:
        "results/{study}/benchmarks/score_decodes.{variant}.tsv"
    localrule: SMALL
    conda:
        java_environment
    resources:
        mem_mb=memory(3000, 10),
        runtime=minutes(20, 0.5),
    params:
        scoring=scoring,
        revision=REVISIONS["scores"],
    script:
        "../workflow/scripts/score_decodes.py"
