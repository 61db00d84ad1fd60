# The entry for COCO's test server: all of val2014 and test2014, captioned from the photographs.

from capstudy.pipeline import needs
from capstudy.study.test_server import server_score_files
from capstudy.store.fingerprint import file_digest
from capstudy.study.plan import shard_count


def entered(wildcards):
    return study(wildcards), study(wildcards).submission.system


def entry_shards(part):
    return lambda wildcards: [
        f"results/{{study}}/submission/{part}/shard-{shard}.json"
        for shard in range(shard_count(plan(wildcards).submission[part].images))
    ]


rule submission_captions:
    """Caption one shard of val2014 or test2014."""
    input:
        lambda w: [f"results/{w.study}/{file}" for file in needs.files(*entered(w))],
    output:
        captions="results/{study}/submission/{part}/shard-{shard}.json",
    log:
        "results/{study}/logs/submission_captions.{part}.{shard}.log",
    benchmark:
        "results/{study}/benchmarks/submission_captions.{part}.{shard}.tsv"
    wildcard_constraints:
        part="val2014|test2014",
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(6000, 40),
        runtime=minutes(30, 0.5),
    params:
        photographs=lambda wildcards: plan(wildcards).submission[wildcards.part].fingerprint,
        search=lambda wildcards: needs.search_settings(*entered(wildcards)),
        revision=REVISIONS["search"],
    script:
        "../workflow/scripts/submission_captions.py"


rule submission_entry:
    """Check that each image has one caption, and pack the server's zip."""
    input:
        val2014=entry_shards("val2014"),
        test2014=entry_shards("test2014"),
    output:
        entry="results/{study}/submission/results.zip",
    log:
        "results/{study}/logs/submission_entry.log",
    localrule: True
    params:
        name=setting("submission.name"),
    script:
        "../workflow/scripts/submission_entry.py"


rule returned_figures:
    """Read the server's figures, if the user has saved any."""
    output:
        figures="results/{study}/submission/returned.json",
    log:
        "results/{study}/logs/returned_figures.log",
    localrule: True
    params:
        files=lambda wildcards: list(map(file_digest, server_score_files(wildcards.study))),
    script:
        "../workflow/scripts/returned_figures.py"


rule submission:
    """Yao et al., Table 2: the entry for COCO's test server, and the figures that it returns."""
    input:
        target("submission"),
