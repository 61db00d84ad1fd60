# n-best lists, the columns that scorers add to them, and MERT (Devlin et al., section 3.4).

LISTS = "results/{study}/lists/{lists}/{split}/shard-{shard}"


wildcard_constraints:
    lists=one_of(name for each in RUN.plans.values() for name in each.study.lists),
    reranked=one_of(name for each in RUN.plans.values() for name in each.study.reranked),


# D-LSTM is a neural system too, but its captions are MERT's picks.
ruleorder: reranked_captions > headline_captions


def dmsm_vectors(split="{split}"):
    def path(wildcards):
        channel = study(wildcards).dmsm.image_vector or study(wildcards).image_vector
        return f"results/{{study}}/features/{channel}.{split}.safetensors"

    return path


def reranking(wildcards):
    return study(wildcards).reranked[wildcards.reranked]


def lists_and_columns(split=None):
    """A re-ranked system's lists, as `lists`, and each scorer's column, as `column_<number>`."""

    def files(wildcards):
        system, own = reranking(wildcards), split or wildcards.split
        stem = f"results/{wildcards.study}/lists/{system.lists}/{own}/shard-{{shard}}"
        suffixes = {"lists": "", **{f"column_{n}": f".{s}" for n, s in enumerate(system.scorers)}}
        return {
            key: shards_of(f"{stem}{end}.parquet", own)(wildcards) for key, end in suffixes.items()
        }

    return unpack(files)


rule neural_lists:
    """Search one shard of a split for a neural system's n-best lists."""
    input:
        weights=member_weights,
        features=features(),
        detections=lambda w: detections() if "detected" in variant(w).channels else [],
        images="results/{study}/data/images.parquet",
    output:
        lists="results/{study}/lists/{variant}/{split}/shard-{shard}.parquet",
    log:
        "results/{study}/logs/neural_lists.{variant}.{split}.{shard}.log",
    benchmark:
        "results/{study}/benchmarks/neural_lists.{variant}.{split}.{shard}.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 0),
        runtime=minutes(20, 0.2),
    params:
        search=lambda wildcards: study(wildcards).lists[wildcards.variant].plain(),
        revision=REVISIONS["lists"],
    script:
        "../workflow/scripts/neural_lists.py"


rule neural_column:
    """Add a neural system's log-probability to one shard of the lists."""
    input:
        lists=LISTS + ".parquet",
        weights=member_weights,
        features=features(),
    output:
        column=LISTS + ".{variant}.parquet",
    log:
        "results/{study}/logs/neural_column.{lists}.{variant}.{split}.{shard}.log",
    benchmark:
        "results/{study}/benchmarks/neural_column.{lists}.{variant}.{split}.{shard}.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 0),
        runtime=minutes(20, 0.2),
    params:
        revision=REVISIONS["lists"],
    script:
        "../workflow/scripts/neural_column.py"


rule train_dmsm:
    """Train the DMSM, and measure its retrieval on the validation split."""
    input:
        train=dmsm_vectors("train"),
        val=dmsm_vectors("val"),
        train_captions="results/{study}/data/captions.train.parquet",
        val_captions="results/{study}/data/captions.val.parquet",
    output:
        weights="results/{study}/models/dmsm/model.safetensors",
        description="results/{study}/models/dmsm/model.json",
        history="results/{study}/models/dmsm/history.parquet",
        recall="results/{study}/models/dmsm/recall.json",
    log:
        "results/{study}/logs/train_dmsm.log",
    benchmark:
        "results/{study}/benchmarks/train_dmsm.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 40),
        runtime=minutes(20, 1),
    params:
        settings=lambda wildcards: study(wildcards).dmsm.for_training(),
        revision=REVISIONS["dmsm"],
    script:
        "../workflow/scripts/train_dmsm.py"


rule dmsm_column:
    """Add the DMSM's cosine to one shard of the lists."""
    input:
        lists=LISTS + ".parquet",
        weights="results/{study}/models/dmsm/model.safetensors",
        vectors=dmsm_vectors(),
    output:
        column=LISTS + ".dmsm.parquet",
    log:
        "results/{study}/logs/dmsm_column.{lists}.{split}.{shard}.log",
    benchmark:
        "results/{study}/benchmarks/dmsm_column.{lists}.{split}.{shard}.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 0),
        runtime=minutes(10, 0.05),
    params:
        revision=REVISIONS["dmsm"],
    script:
        "../workflow/scripts/dmsm_column.py"


rule mert:
    """Tune a system's weights on the validation lists."""
    input:
        lists_and_columns("val"),
        references="results/{study}/data/references.val.parquet",
    output:
        weights="results/{study}/rerank/{reranked}.json",
    log:
        "results/{study}/logs/mert.{reranked}.log",
    benchmark:
        "results/{study}/benchmarks/mert.{reranked}.tsv"
    resources:
        mem_mb=memory(1500, 20),
        runtime=minutes(10, 0.4),
    params:
        settings=lambda wildcards: study(wildcards).rerank.for_tuning(),
        scorers=lambda wildcards: list(reranking(wildcards).scorers),
        length_only=lambda wildcards: reranking(wildcards).length_only,
        revision=REVISIONS["mert"],
    script:
        "../workflow/scripts/mert.py"


rule reranked_captions:
    """Pick each image's caption with the tuned weights."""
    input:
        lists_and_columns(),
        weights="results/{study}/rerank/{reranked}.json",
    output:
        captions="results/{study}/captions/{reranked}.{split}.json",
    log:
        "results/{study}/logs/reranked_captions.{reranked}.{split}.log",
    localrule: True
    params:
        scorers=lambda wildcards: list(reranking(wildcards).scorers),
        revision=REVISIONS["mert"],
    script:
        "../workflow/scripts/reranked_captions.py"


rule ceiling_captions:
    """The test lists' best captions, picked with the references: what no re-ranking can pass."""
    input:
        lists=shards_of("results/{study}/lists/{lists}/test/shard-{shard}.parquet", "test"),
        references="results/{study}/data/references.test.parquet",
    output:
        captions="results/{study}/rerank/ceiling/{lists}.test.json",
    log:
        "results/{study}/logs/ceiling_captions.{lists}.log",
    benchmark:
        "results/{study}/benchmarks/ceiling_captions.{lists}.tsv"
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 5),
        runtime=minutes(10, 0.1),
    params:
        tune_for=setting("rerank.tune_for"),
        revision=REVISIONS["mert"],
    script:
        "../workflow/scripts/ceiling_captions.py"
