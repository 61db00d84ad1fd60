# Frozen features. The folder's name holds all that they depend on, so the rules need no params.

SHARED = "results/_features/{photographs}/{backbone}/grid-{grid}"


# A check's mark lies beside the results that wait for it, and it has no params. So it is made once,
# before them, and never again: that would redo them all.
rule check_gpu:
    """Fail before the long jobs are queued, if a study needs a GPU and cannot compute on one."""
    output:
        checked=touch("results/{study}/checks/gpu"),
    log:
        "results/{study}/logs/check_gpu.log",
    priority: 10
    localrule: not RUN.needs_gpu
    resources:
        **on_gpu(lambda wildcards: RUN.needs_gpu),
        mem_mb=memory(4000, 0),
        runtime=minutes(15, 0),
    script:
        "../workflow/scripts/check_gpu.py"


use rule check_gpu as check_gpu_for_extraction with:
    output:
        checked=touch(SHARED + "/checks/gpu"),
    log:
        SHARED + "/logs/check_gpu.log",
    # `use rule` does not pass this on.
    localrule: not RUN.needs_gpu


rule fetch_weights:
    """Put a backbone in the model hub's cache from here: compute nodes often have no network."""
    output:
        fetched=touch("results/{study}/checks/weights.{backbone}"),
    log:
        "results/{study}/logs/fetch_weights.{backbone}.log",
    priority: 10
    localrule: True
    script:
        "../workflow/scripts/fetch_weights.py"


use rule fetch_weights as fetch_weights_for_extraction with:
    output:
        fetched=touch(SHARED + "/checks/weights"),
    log:
        SHARED + "/logs/fetch_weights.log",
    localrule: True


rule extract_vectors:
    """Run the backbone over one shard of the photographs."""
    input:
        photographs="results/_features/{photographs}/photographs.parquet",
        checked=[SHARED + "/checks/gpu", SHARED + "/checks/weights"],
    output:
        vectors=SHARED + "/shard-{shard}.vectors.safetensors",
    log:
        SHARED + "/logs/shard-{shard}.log",
    benchmark:
        SHARED + "/benchmarks/shard-{shard}.tsv"
    wildcard_constraints:
        grid="0",
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(6000, 30),
        runtime=minutes(30, 0.5),
    script:
        "../workflow/scripts/extract_features.py"


use rule extract_vectors as extract_vectors_and_regions with:
    output:
        vectors=SHARED + "/shard-{shard}.vectors.safetensors",
        regions=SHARED + "/shard-{shard}.regions.safetensors",
    wildcard_constraints:
        grid=r"[1-9]\d*",


rule split_features:
    """Copy a study's rows out of the shared features, split by split."""
    input:
        shards=lambda wildcards: plan(wildcards).shard_files(wildcards.channel),
        photographs=checked_photographs,
        images="results/{study}/data/images.parquet",
        checked="results/{study}/checks/gpu",
    output:
        train="results/{study}/features/{channel}.train.safetensors",
        val="results/{study}/features/{channel}.val.safetensors",
        test="results/{study}/features/{channel}.test.safetensors",
    log:
        "results/{study}/logs/split_features.{channel}.log",
    wildcard_constraints:
        channel="frozen|frozen-regions|regions|whole",
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 20, regions=lambda wildcards: wildcards.channel.endswith("regions")),
        runtime=minutes(10, 0.2),
    script:
        "../workflow/scripts/split_features.py"
