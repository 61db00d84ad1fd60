# Frozen features. The folder's name holds all that they depend on, so the rules need no params.


# A check's mark lies beside the results that wait for it, and it has no params. So it is made once,
# before them, and never again: that would redo them all.
rule check_gpu:
    """Fail before the long jobs are queued, if a study needs a GPU and cannot compute on one."""
    output:
        checked=touch(paths.check("gpu")),
    log:
        paths.log("check_gpu"),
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
        checked=touch(shared.extraction_file(name="checks/gpu")),
    log:
        shared.extraction_file(name="logs/check_gpu.log"),
    # `use rule` does not pass this on.
    localrule: not RUN.needs_gpu


rule fetch_weights:
    """Put a backbone in the model hub's cache from here: compute nodes often have no network."""
    output:
        fetched=touch(paths.check("weights.{backbone}")),
    log:
        paths.log("fetch_weights.{backbone}"),
    priority: 10
    localrule: True
    script:
        "../workflow/scripts/fetch_weights.py"


use rule fetch_weights as fetch_weights_for_extraction with:
    output:
        fetched=touch(shared.extraction_file(name="checks/weights")),
    log:
        shared.extraction_file(name="logs/fetch_weights.log"),
    localrule: True


rule extract_vectors:
    """Run the backbone over one shard of the photographs."""
    input:
        checked_images=shared.checked_images(),
        checked=[
            shared.extraction_file(name="checks/gpu"),
            shared.extraction_file(name="checks/weights"),
        ],
    output:
        vectors=shared.shard(part="vectors"),
    log:
        shared.extraction_file(name="logs/shard-{shard}.log"),
    benchmark:
        shared.extraction_file(name="benchmarks/shard-{shard}.tsv")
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
        vectors=shared.shard(part="vectors"),
        regions=shared.shard(part="regions"),
    wildcard_constraints:
        grid=r"[1-9]\d*",


rule split_features:
    """Copy a study's rows out of the shared features, split by split."""
    input:
        shards=lambda wildcards: plan(wildcards).shard_files(wildcards.feature),
        checked_images=checked_images,
        images=paths.images(),
        checked=paths.check("gpu"),
    output:
        train=paths.features(split="train"),
        val=paths.features(split="val"),
        test=paths.features(split="test"),
    log:
        paths.log("split_features.{feature}"),
    wildcard_constraints:
        feature="frozen|frozen-regions|regions|whole",
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 20, regions=lambda wildcards: wildcards.feature.endswith("regions")),
        runtime=minutes(10, 0.2),
    script:
        "../workflow/scripts/split_features.py"
