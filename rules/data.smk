# From the user's files, or the demo's settings, to a study's images and captions.


def drawn_scenes(wildcards):
    """Synthetic data must be drawn first. Other data was read when the run began."""
    return (
        [f"{plan(wildcards).manifest.snapshot}/images.parquet"]
        if study(wildcards).data.scenes
        else []
    )


def checked_photographs(wildcards):
    return f"results/_features/{plan(wildcards).manifest.photographs}/photographs.parquet"


rule draw_scenes:
    """Draw synthetic scenes and write their captions."""
    output:
        images="results/_data/scenes-{photographs}/images.parquet",
        scenes=directory("results/_data/scenes-{photographs}/scenes"),
    log:
        "results/_data/scenes-{photographs}/draw_scenes.log",
    localrule: True
    script:
        "../workflow/scripts/draw_scenes.py"


rule check_photographs:
    """Decode every photograph, and name all that cannot be read."""
    input:
        drawn_scenes,
    output:
        photographs="results/_features/{photographs}/photographs.parquet",
    log:
        "results/_features/{photographs}/check_photographs.log",
    benchmark:
        "results/_features/{photographs}/check_photographs.tsv"
    threads: threads
    resources:
        mem_mb=memory(2000, 4),
        runtime=minutes(10, 0.3),
    script:
        "../workflow/scripts/check_photographs.py"


rule split_images:
    """Save which image is in which split."""
    input:
        photographs=checked_photographs,
    output:
        images="results/{study}/data/images.parquet",
    log:
        "results/{study}/logs/split_images.log",
    localrule: True
    params:
        data=lambda wildcards: plan(wildcards).manifest.images,
        revision=REVISIONS["data"],
    script:
        "../workflow/scripts/split_images.py"


rule split_captions:
    """Save one split's captions. Each split has its own job, so test captions reach no training."""
    input:
        images="results/{study}/data/images.parquet",
    output:
        captions="results/{study}/data/captions.{split}.parquet",
    log:
        "results/{study}/logs/split_captions.{split}.log",
    localrule: True
    params:
        data=lambda wildcards: plan(wildcards).manifest.captions[wildcards.split],
        revision=REVISIONS["data"],
    script:
        "../workflow/scripts/split_captions.py"


rule data_problems:
    """List what was left out of the study, or looks wrong."""
    input:
        photographs=checked_photographs,
    output:
        problems="results/{study}/data/problems.csv",
    log:
        "results/{study}/logs/data_problems.log",
    localrule: True
    params:
        data=lambda wildcards: plan(wildcards).manifest.problems,
    script:
        "../workflow/scripts/data_problems.py"


rule vocabulary:
    """The one vocabulary of the study's language models."""
    input:
        captions="results/{study}/data/captions.train.parquet",
    output:
        vocabulary="results/{study}/data/vocabulary.json",
    log:
        "results/{study}/logs/vocabulary.log",
    localrule: True
    params:
        min_count=setting("vocabulary.min_count"),
        revision=REVISIONS["data"],
    script:
        "../workflow/scripts/vocabulary.py"
