# Neural captioners. Variants and seeds are training jobs; then come ensembles and beam sizes.


def variant(wildcards):
    return study(wildcards).neural[wildcards.variant]


def features(split="{split}"):
    """The variant's inputs for a split, in the order of its `channels`."""
    return lambda wildcards: [
        f"results/{{study}}/features/{channel}.{split}.safetensors"
        for channel in variant(wildcards).channels.values()
    ]


def reads_regions(wildcards):
    return "regions" in variant(wildcards).channels


def variants(self_critical):
    models = (pair for each in RUN.plans.values() for pair in each.study.neural.items())
    return one_of(name for name, model in models if bool(model.start) == self_critical)


def member_weights(wildcards):
    """The models of the job's member; for a job that names none, the whole ensemble."""
    seeds = [f"seed-{seed}" for seed in variant(wildcards).seeds]
    member = wildcards.get("member", "ensemble")
    owner = variant(wildcards).weights_of or wildcards.variant
    return [
        f"results/{{study}}/models/{owner}/{seed}/model.safetensors"
        for seed in (seeds if member == "ensemble" else [member])
    ]


rule train_captioner:
    """Train one seed of one variant, and keep its epoch of lowest validation perplexity."""
    input:
        train=features("train"),
        val=features("val"),
        train_captions="results/{study}/data/captions.train.parquet",
        val_captions="results/{study}/data/captions.val.parquet",
        vocabulary="results/{study}/data/vocabulary.json",
    output:
        weights="results/{study}/models/{variant}/seed-{seed}/model.safetensors",
        description="results/{study}/models/{variant}/seed-{seed}/model.json",
        history="results/{study}/models/{variant}/seed-{seed}/history.parquet",
    log:
        "results/{study}/logs/train_captioner.{variant}.seed-{seed}.log",
    benchmark:
        "results/{study}/benchmarks/train_captioner.{variant}.seed-{seed}.tsv"
    wildcard_constraints:
        variant=variants(self_critical=False),
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 30, reads_regions),
        runtime=minutes(30, 3),
    params:
        system=lambda wildcards: variant(wildcards).system,
        network=lambda wildcards: variant(wildcards).network(),
        revision=REVISIONS["training"],
    script:
        "../workflow/scripts/train_captioner.py"


rule train_self_critically:
    """Train one seed further on CIDEr-D, and keep its best epoch on validation."""
    input:
        start=lambda w: f"results/{{study}}/models/{variant(w).start}/seed-{{seed}}/model.safetensors",
        train=features("train"),
        val=features("val"),
        train_captions="results/{study}/data/captions.train.parquet",
        val_captions="results/{study}/data/captions.val.parquet",
    output:
        weights="results/{study}/models/{variant}/seed-{seed}/model.safetensors",
        description="results/{study}/models/{variant}/seed-{seed}/model.json",
        history="results/{study}/models/{variant}/seed-{seed}/history.parquet",
    log:
        "results/{study}/logs/train_self_critically.{variant}.seed-{seed}.log",
    benchmark:
        "results/{study}/benchmarks/train_self_critically.{variant}.seed-{seed}.tsv"
    wildcard_constraints:
        variant=variants(self_critical=True),
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 30, reads_regions),
        runtime=minutes(30, 5),
    params:
        settings=lambda wildcards: variant(wildcards).settings.self_critical.plain(),
        revision=REVISIONS["training"],
    script:
        "../workflow/scripts/train_self_critically.py"


rule decode:
    """Search both splits at every beam size, with one seed or with the ensemble of all."""
    input:
        weights=member_weights,
        val=features("val"),
        test=features("test"),
        val_captions="results/{study}/data/captions.val.parquet",
        test_captions="results/{study}/data/captions.test.parquet",
    output:
        decodes="results/{study}/decodes/{variant}/{member}.parquet",
        perplexity="results/{study}/decodes/{variant}/{member}.perplexity.json",
    log:
        "results/{study}/logs/decode.{variant}.{member}.log",
    benchmark:
        "results/{study}/benchmarks/decode.{variant}.{member}.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 30),
        runtime=minutes(20, 0.5),
    params:
        beams=lambda wildcards: list(variant(wildcards).beams),
        search=lambda wildcards: variant(wildcards).settings.search.model_dump(exclude={"beam"}),
        revision=REVISIONS["search"],
    script:
        "../workflow/scripts/decode.py"


rule headline_captions:
    """A neural system's captions: those of its ensemble or only seed, at its own beam size."""
    input:
        decodes=lambda w: f"results/{{study}}/decodes/{{variant}}/{variant(w).members[-1]}.parquet",
    output:
        val="results/{study}/captions/{variant}.val.json",
        test="results/{study}/captions/{variant}.test.json",
    log:
        "results/{study}/logs/headline_captions.{variant}.log",
    localrule: True
    params:
        beam=lambda wildcards: variant(wildcards).settings.search.beam,
    script:
        "../workflow/scripts/headline_captions.py"
