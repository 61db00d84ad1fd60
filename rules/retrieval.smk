# Nearest neighbours and consensus captions (Devlin et al., section 2.3).

from capstudy.systems.retrieval.builds import has_faiss_gpu


def image_vectors(split):
    return lambda wildcards: (
        f"results/{{study}}/features/{study(wildcards).image_vector}.{split}.safetensors"
    )


rule neighbours:
    """Find each image's nearest training images, once for k-NN, its grid and the overlap bins."""
    input:
        train=image_vectors("train"),
        val=image_vectors("val"),
        test=image_vectors("test"),
        images="results/{study}/data/images.parquet",
    output:
        val="results/{study}/neighbours/val.parquet",
        test="results/{study}/neighbours/test.parquet",
    log:
        "results/{study}/logs/neighbours.log",
    benchmark:
        "results/{study}/benchmarks/neighbours.tsv"
    threads: threads
    resources:
        **on_gpu(lambda wildcards: may_use_gpu(wildcards) and has_faiss_gpu()),
        mem_mb=memory(2000, 60),
        runtime=minutes(10, 0.3),
    params:
        k=lambda wildcards: max(*study(wildcards).knn.k, study(wildcards).overlap.neighbours),
        revision=REVISIONS["retrieval"],
    script:
        "../workflow/scripts/neighbours.py"


rule nearest_captions:
    """Caption each image with a seeded choice among its nearest training image's captions."""
    input:
        neighbours="results/{study}/neighbours/{split}.parquet",
        train="results/{study}/data/captions.train.parquet",
        images="results/{study}/data/images.parquet",
    output:
        captions="results/{study}/captions/1nn.{split}.json",
    log:
        "results/{study}/logs/nearest_captions.{split}.log",
    localrule: True
    params:
        seed=setting("seed"),
        revision=REVISIONS["retrieval"],
    script:
        "../workflow/scripts/nearest_captions.py"


rule consensus_grid:
    """Score every k and m on one shard of the validation images."""
    input:
        neighbours="results/{study}/neighbours/val.parquet",
        train="results/{study}/data/captions.train.parquet",
        references="results/{study}/data/references.val.parquet",
    output:
        statistics="results/{study}/knn/grid/shard-{shard}.parquet",
    log:
        "results/{study}/logs/consensus_grid.{shard}.log",
    benchmark:
        "results/{study}/benchmarks/consensus_grid.{shard}.tsv"
    resources:
        mem_mb=memory(2000, 30),
        runtime=minutes(15, 0.1),
    params:
        k=lambda wildcards: sorted(set(study(wildcards).knn.k)),
        m=lambda wildcards: sorted(set(study(wildcards).knn.m)),
        similarity=setting("knn.similarity"),
        revision=REVISIONS["retrieval"],
    script:
        "../workflow/scripts/consensus_grid.py"


rule choose_k_and_m:
    """Sum the grid's shards and keep the best cell."""
    input:
        shards=shards_of("results/{study}/knn/grid/shard-{shard}.parquet", "val"),
    output:
        grid="results/{study}/knn/grid.parquet",
        choice="results/{study}/knn/best.json",
    log:
        "results/{study}/logs/choose_k_and_m.log",
    localrule: True
    params:
        tune_for=setting("knn.tune_for"),
        revision=REVISIONS["retrieval"],
    script:
        "../workflow/scripts/choose_k_and_m.py"


rule consensus_captions:
    """Caption each image with its neighbours' consensus."""
    input:
        neighbours="results/{study}/neighbours/{split}.parquet",
        train="results/{study}/data/captions.train.parquet",
        images="results/{study}/data/images.parquet",
        choice="results/{study}/knn/best.json",
    output:
        captions="results/{study}/captions/knn.{split}.json",
    log:
        "results/{study}/logs/consensus_captions.{split}.log",
    benchmark:
        "results/{study}/benchmarks/consensus_captions.{split}.tsv"
    resources:
        mem_mb=memory(2000, 30),
        runtime=minutes(10, 0.2),
    params:
        similarity=setting("knn.similarity"),
        revision=REVISIONS["retrieval"],
    script:
        "../workflow/scripts/consensus_captions.py"


rule consensus_example:
    """Lay out the pool of captions of one seeded test image."""
    input:
        neighbours="results/{study}/neighbours/test.parquet",
        train="results/{study}/data/captions.train.parquet",
        images="results/{study}/data/images.parquet",
        choice="results/{study}/knn/best.json",
    output:
        example="results/{study}/knn/example.parquet",
    log:
        "results/{study}/logs/consensus_example.log",
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 30),
        runtime=minutes(10, 0),
    params:
        similarity=setting("knn.similarity"),
        seed=setting("seed"),
        revision=REVISIONS["retrieval"],
    script:
        "../workflow/scripts/consensus_example.py"
