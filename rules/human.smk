# Human evaluation. Issued rounds and their answers are under judgments/, where no rule writes.

from capstudy.human.summary import judged_systems
from capstudy.human.rounds import judgments_fingerprint


def judging(wildcards):
    return plan(wildcards).rounds[wildcards.round]


rule draft_round:
    """Sample the images of a round, and write its blind sheet and its key."""
    input:
        captions=lambda w: [paths.captions(name, "test") for name in judging(w).systems],
        test=paths.human_captions("test"),
        val=paths.human_captions("val"),
        images=paths.images(),
        neighbours=lambda w: ([paths.neighbours("test")] if study(w).human.stratify else []),
    output:
        sheet=paths.draft_sheet(),
        key=paths.draft_key(),
    log:
        paths.log("draft_round.{round}"),
    wildcard_constraints:
        round=one_of(name for each in RUN.plans.values() for name in each.rounds),
    localrule: True
    params:
        round=lambda wildcards: judging(wildcards).plain(),
        sampling=lambda wildcards: study(wildcards).judged_sample.plain(),
        revision=revision("human"),
    script:
        "../workflow/scripts/draft_round.py"


rule tally_judgments:
    """Count the votes. There may be no judgments yet, so their fingerprint is a param."""
    input:
        lambda w: [
            paths.captions(system.name, "test")
            for system in plan(w).rows_named(*sorted(judged_systems(w.study)))
        ],
    output:
        summary=paths.judgments(),
    log:
        paths.log("tally_judgments"),
    localrule: True
    params:
        judgments=lambda wildcards: judgments_fingerprint(wildcards.study),
        revision=revision("human"),
    script:
        "../workflow/scripts/tally_judgments.py"


rule human_sets:
    """The sets for human evaluation, and how many judgments each needs."""
    input:
        target("human_sets"),


rule human_ranking:
    """The Bradley-Terry ranking of the systems in each pairwise round."""
    input:
        target("human_ranking"),
