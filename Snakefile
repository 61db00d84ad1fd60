from snakemake.utils import min_version

min_version("9.27")


include: "rules/start.smk"
include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/detector.smk"
include: "rules/retrieval.smk"
include: "rules/neural.smk"
include: "rules/maxent.smk"
include: "rules/rerank.smk"
include: "rules/custom.smk"
include: "rules/pretrained.smk"
include: "rules/evaluate.smk"
include: "rules/analysis.smk"
include: "rules/substudies.smk"
include: "rules/targets.smk"
include: "rules/submission.smk"
include: "rules/report.smk"
include: "rules/human.smk"
include: "rules/model_judge.smk"
include: "rules/devlin.smk"
include: "rules/yao.smk"
include: "rules/copies.smk"


rule all:
    """The report of every study, and each table and figure that has something to show in it."""
    default_target: True
    input:
        rules.report.input,
        rules.scores.input,
        [page.drawn(each) for each in REPORTED],
