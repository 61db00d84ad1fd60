# D-ME, the maximum-entropy language model (Devlin et al., section 2.1).


def detections(split="{split}"):
    """What `open_detections` reads."""
    return [
        f"results/{{study}}/features/detected.{split}.safetensors",
        f"results/{{study}}/features/attributes.{split}.safetensors",
        "results/{study}/detector/words.json",
    ]


rule train_maxent:
    """Train D-ME by noise-contrastive estimation, and keep its epoch of lowest perplexity."""
    input:
        train=detections("train"),
        val=detections("val"),
        train_captions="results/{study}/data/captions.train.parquet",
        val_captions="results/{study}/data/captions.val.parquet",
        vocabulary="results/{study}/data/vocabulary.json",
    output:
        weights="results/{study}/models/d-me/model.safetensors",
        description="results/{study}/models/d-me/model.json",
        history="results/{study}/models/d-me/history.parquet",
    log:
        "results/{study}/logs/train_maxent.log",
    benchmark:
        "results/{study}/benchmarks/train_maxent.tsv"
    resources:
        mem_mb=lambda w, attempt: memory(1500 + 2 ** (study(w).d_me.hash_bits - 16), 15)(w, attempt),
        runtime=minutes(10, 0.3),
    params:
        settings=lambda wildcards: study(wildcards).d_me.for_training(),
        revision=REVISIONS["d-me"],
    script:
        "../workflow/scripts/train_maxent.py"


rule maxent_perplexity:
    """D-ME's perplexity, exactly normalised."""
    input:
        weights="results/{study}/models/d-me/model.safetensors",
        val=detections("val"),
        test=detections("test"),
        val_captions="results/{study}/data/captions.val.parquet",
        test_captions="results/{study}/data/captions.test.parquet",
    output:
        perplexity="results/{study}/decodes/d-me/perplexity.json",
    log:
        "results/{study}/logs/maxent_perplexity.log",
    benchmark:
        "results/{study}/benchmarks/maxent_perplexity.tsv"
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 5),
        runtime=minutes(10, 0.1),
    params:
        revision=REVISIONS["d-me"],
    script:
        "../workflow/scripts/maxent_perplexity.py"


rule maxent_lists:
    """Search one shard of a split for D-ME's n-best lists."""
    input:
        weights="results/{study}/models/d-me/model.safetensors",
        detections=detections(),
        images="results/{study}/data/images.parquet",
    output:
        lists="results/{study}/lists/d-me/{split}/shard-{shard}.parquet",
    log:
        "results/{study}/logs/maxent_lists.{split}.{shard}.log",
    benchmark:
        "results/{study}/benchmarks/maxent_lists.{split}.{shard}.tsv"
    resources:
        mem_mb=memory(2000, 0),
        runtime=minutes(10, 0.15),
    params:
        search=setting("d_me.n_best"),
        frequent_words=setting("d_me.frequent_words"),
        revision=REVISIONS["lists"],
    script:
        "../workflow/scripts/maxent_lists.py"
