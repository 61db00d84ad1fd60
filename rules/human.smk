# Human evaluation. Issued rounds and their answers are under judgments/, where no rule writes.

from capstudy.human.summary import judged_systems
from capstudy.human.rounds import judgments_fingerprint


def judging(wildcards):
    return plan(wildcards).rounds[wildcards.round]


rule draft_round:
    """Sample the images of a round, and write its blind sheet and its key."""
    input:
        captions=lambda wildcards: expand(
            "results/{{study}}/captions/{system}.test.json", system=judging(wildcards).systems
        ),
        test="results/{study}/data/captions.test.parquet",
        val="results/{study}/data/captions.val.parquet",
        images="results/{study}/data/images.parquet",
        neighbours=lambda w: (
            ["results/{study}/neighbours/test.parquet"] if study(w).human.stratify else []
        ),
    output:
        sheet="results/{study}/human/{round}/sheet.json",
        key="results/{study}/human/{round}/key.json",
    log:
        "results/{study}/logs/draft_round.{round}.log",
    wildcard_constraints:
        round=one_of(name for each in RUN.plans.values() for name in each.rounds),
    localrule: True
    params:
        round=lambda wildcards: judging(wildcards).plain(),
        sampling=lambda wildcards: study(wildcards).judged_sample.plain(),
        revision=REVISIONS["human"],
    script:
        "../workflow/scripts/draft_round.py"


rule tally_judgments:
    """Count the votes. Judgments are no rule's input, as there may be none; their contents count."""
    input:
        lambda wildcards: [
            f"results/{{study}}/captions/{name}.test.json"
            for name in sorted(judged_systems(wildcards.study) & set(plan(wildcards).systems))
        ],
    output:
        digest="results/{study}/human/judgments.json",
    log:
        "results/{study}/logs/tally_judgments.log",
    localrule: True
    params:
        judgments=lambda wildcards: judgments_fingerprint(wildcards.study),
        revision=REVISIONS["human"],
    script:
        "../workflow/scripts/tally_judgments.py"


rule human_sets:
    """Both papers: the sets for human evaluation, and how many judgments each needs."""
    input:
        target("human_sets"),


rule human_preference:
    """Devlin et al., Table 4: captions judged against people's."""
    input:
        target("human_preference"),


rule user_study:
    """Yao et al., Table 3: M1 and M2."""
    input:
        target("user_study"),
