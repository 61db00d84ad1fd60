# The entry for COCO's test server: all of val2014 and test2014, captioned from the photographs.

from capstudy.store.fingerprint import file_digest
from capstudy.features.packs import shard_count
from capstudy.study.coco_server import server_score_files


def submitted(wildcards):
    return plan(wildcards).systems[study(wildcards).submission.system]


def submission_shards(part):
    return lambda wildcards: [
        paths.submission_shard(part, shard)
        for shard in range(shard_count(plan(wildcards).submission[part].images))
    ]


rule submission_captions:
    """Caption one shard of val2014 or test2014."""
    input:
        lambda wildcards: submitted(wildcards).dependencies(),
    output:
        captions=paths.submission_shard(),
    log:
        paths.log("submission_captions.{part}.{shard}"),
    benchmark:
        paths.benchmark("submission_captions.{part}.{shard}")
    wildcard_constraints:
        part="val2014|test2014",
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(6000, 40),
        runtime=minutes(30, 0.5),
    params:
        images=lambda wildcards: plan(wildcards).submission[wildcards.part].fingerprint,
        search=lambda wildcards: submitted(wildcards).search_settings(),
        revision=revision("search"),
    script:
        "../workflow/scripts/submission_captions.py"


rule submission_archive:
    """Check that each image has one caption, and pack the server's zip."""
    input:
        val2014=submission_shards("val2014"),
        test2014=submission_shards("test2014"),
    output:
        archive=paths.submission(),
    log:
        paths.log("submission_archive"),
    localrule: True
    params:
        name=setting("submission.name"),
    script:
        "../workflow/scripts/submission_archive.py"


rule server_scores:
    """Read the server's figures, if the user has saved any."""
    output:
        scores=paths.server_scores(),
    log:
        paths.log("server_scores"),
    localrule: True
    params:
        files=lambda wildcards: list(map(file_digest, server_score_files(wildcards.study))),
    script:
        "../workflow/scripts/server_scores.py"
