# A vision-language model as judge: its ratings of captions, and its answers to rounds.
# Each job has a form for a model that runs here, and a local form for one behind an endpoint.

from capstudy.human.model_judge import most_questions
from capstudy.metrics.judge.rating import rating_prompt


def judged_with(system):
    """Return a pattern for the studies whose judge is of this kind."""
    judges = {each.name: each.study.evaluation.judge for each in RUN.every_plan}
    return one_of(name for name, judge in judges.items() if judge and judge.system == system)


def judge_identity(wildcards):
    return plan(wildcards).judge.identity()


def fetched_judge(wildcards):
    return ancient(
        [paths.check("judge")] if study(wildcards).evaluation.judge.system == "pretrained" else []
    )


def shown_references(wildcards):
    return [paths.references()] if study(wildcards).evaluation.judge.references else []


def captions_to_rate(wildcards):
    outside = plan(wildcards).outside.get(wildcards.system)
    return outside.images if outside else plan(wildcards).manifest.counts[wildcards.split]


def questions_of_round(wildcards):
    images = min(study(wildcards).human.images, plan(wildcards).pictured)
    return most_questions(judging(wildcards), images)


def memory_for_judge(wildcards, input, attempt):
    return memory_for_weights(Path(input.fetched[0]))(wildcards, attempt)


rule fetch_judge:
    """Check and fetch the judge's model locally, as compute nodes often have no network."""
    output:
        checked=paths.check("judge"),
    log:
        paths.log("fetch_judge"),
    priority: 10
    localrule: True
    params:
        judge=judge_identity,
    script:
        "../workflow/scripts/fetch_judge.py"


rule rate_captions:
    """The judge's rating of each of a system's captions, with its reason."""
    input:
        captions=paths.captions(),
        references=shown_references,
        images=image_table,
        fetched=fetched_judge,
    output:
        ratings=paths.judge_ratings(),
    log:
        paths.log("rate_captions.{system}.{split}"),
    wildcard_constraints:
        study=judged_with("pretrained"),
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory_for_judge,
        runtime=minutes(90, 5),
    params:
        judge=judge_identity,
        prompt=lambda wildcards: rating_prompt(study(wildcards).evaluation.judge, "", [""]),
        images=images_of_split,
        judge_requests=captions_to_rate,
        revision=revision("judge"),
    script:
        "../workflow/scripts/rate_captions.py"


use rule rate_captions as rate_captions_by_endpoint with:
    wildcard_constraints:
        study=judged_with("endpoint"),
    localrule: True
    threads: 1
    resources:
        **on_gpu(lambda wildcards: False),


rule answer_round:
    """The judge's answers to every item of a round's draft, counted as a model's votes."""
    input:
        sheet=paths.draft_sheet(),
        key=paths.draft_key(),
        fetched=fetched_judge,
    output:
        judgments=paths.model_judgments(),
    log:
        paths.log("answer_round.{round}"),
    wildcard_constraints:
        study=judged_with("pretrained"),
        round=one_of(name for each in RUN.every_plan for name in each.model_rounds),
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory_for_judge,
        runtime=minutes(180, 0),
    params:
        judge=judge_identity,
        judge_requests=questions_of_round,
        revision=revision("judge"),
    script:
        "../workflow/scripts/answer_round.py"


use rule answer_round as answer_round_by_endpoint with:
    wildcard_constraints:
        study=judged_with("endpoint"),
        round=one_of(name for each in RUN.every_plan for name in each.model_rounds),
    localrule: True
    threads: 1
    resources:
        **on_gpu(lambda wildcards: False),


rule model_judgments:
    """How a model answered each round, and what people would say, if some have judged it too."""
    input:
        target("model_judgments"),


rule model_ranking:
    """The Bradley-Terry ranking of the systems in each pairwise round that a model answered."""
    input:
        target("model_ranking"),
