# Models that answer a prompt: pretrained ones that run here, and those behind an endpoint.

from capstudy.systems.prompted.endpoint import EndpointSystem
from capstudy.systems.prompted.pretrained import PretrainedSystem
from capstudy.systems.prompted.system import PromptedSystem


def prompted(wildcards):
    return plan(wildcards).systems.of(PromptedSystem)[wildcards.system]


def hub_model(wildcards):
    return plan(wildcards).systems.of(Component)[wildcards.system].hub_model.identity


def answer_shards(split):
    def files(wildcards):
        count = prompted(wildcards).shards(split, plan(wildcards).manifest.counts[split])
        return [paths.answers(wildcards.system, split, shard) for shard in range(count)]

    return files


def what_is_asked(wildcards):
    """Return what a shard's answers depend on.

    The number of shards is included, because it decides which images a shard has.
    """
    system, split = prompted(wildcards), wildcards.split
    shards = system.shards(split, plan(wildcards).manifest.counts[split])
    sample = {"sample": [system.settings.validation_images, system.seed]} if split == "val" else {}
    return {**system.search_settings(), **sample, "shards": shards}


def prompt_inputs(wildcards):
    system = prompted(wildcards)
    chosen = system.choice_files() if wildcards.split == "test" else []
    return [*chosen, *system.neighbour_files(), *stored_features(paths, system.feature_names)]


def memory_for_weights(checked):
    """Return a request for memory, from the megabytes of weights that a check has recorded."""
    weights = float(checked.read_text() or 0) if checked.exists() else 0
    return memory(5000 + 1.2 * weights, 5)


def memory_for_model(wildcards, input, attempt):
    return memory_for_weights(Path(input.checked))(wildcards, attempt)


rule describe_model:
    """Fetch a model's small files locally, as compute nodes often have no network."""
    output:
        fetched=touch(paths.check("described.{system}")),
    log:
        paths.log("describe_model.{system}"),
    wildcard_constraints:
        system=names_of(PretrainedSystem),
    priority: 10
    localrule: True
    params:
        model=hub_model,
        weights=False,
    script:
        "../workflow/scripts/fetch_model.py"


rule check_model:
    """Refuse a model that cannot be loaded or is too large, on a node of the kind that runs it."""
    input:
        described=paths.check("described.{system}"),
    output:
        checked=paths.model_check(),
    log:
        paths.log("check_model.{system}"),
    wildcard_constraints:
        system=names_of(PretrainedSystem),
    priority: 10
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 0),
        runtime=minutes(15, 0),
    params:
        settings=lambda wildcards: prompted(wildcards).model.identity(),
    script:
        "../workflow/scripts/check_model.py"


use rule describe_model as fetch_model with:
    input:
        checked=lambda w: ancient(model_checks(plan(w), only=w.system)),
    output:
        fetched=touch(paths.check("fetched.{system}")),
    log:
        paths.log("fetch_model.{system}"),
    wildcard_constraints:
        system=names_of(Component, lambda component: component.hub_model),
    localrule: True
    params:
        model=hub_model,
        weights=True,


rule ask_pretrained:
    """One shard's answers: to each prompt on validation, or to the chosen one on the test split."""
    input:
        prompt_inputs,
        images=image_table,
        checked=ancient(paths.model_check()),
        fetched=ancient(paths.check("fetched.{system}")),
    output:
        answers=paths.answers(),
    log:
        paths.log("ask_pretrained.{system}.{split}.{shard}"),
    benchmark:
        paths.benchmark("ask_pretrained.{system}.{split}.{shard}")
    wildcard_constraints:
        system=names_of(PretrainedSystem),
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory_for_model,
        runtime=minutes(90, 0),
    params:
        asked=what_is_asked,
        images=images_of_split,
        revision=revision("answers"),
    script:
        "../workflow/scripts/ask.py"


rule ask_endpoint:
    """Ask a server for answers, in one local job, as compute nodes often have no network."""
    input:
        prompt_inputs,
        images=image_table,
    output:
        answers=paths.answers(),
    log:
        paths.log("ask_endpoint.{system}.{split}.{shard}"),
    wildcard_constraints:
        system=names_of(EndpointSystem),
    # Run early, so that a wrong address or key is noticed at once.
    priority: 10
    localrule: True
    params:
        asked=what_is_asked,
        images=images_of_split,
        revision=revision("answers"),
    script:
        "../workflow/scripts/ask.py"


rule choose_prompt:
    """Score each prompt on the sample of validation images, and keep the best."""
    input:
        answers=answer_shards("val"),
        references=paths.references("val"),
    output:
        choice=paths.prompt_choice(),
    log:
        paths.log("choose_prompt.{system}"),
    localrule: True
    params:
        choose_by=lambda wildcards: prompted(wildcards).settings.choose_by,
        revision=revision("answers"),
    script:
        "../workflow/scripts/choose_prompt.py"


rule answered_captions:
    """The test captions, and the images whose answer was refused, empty or cut off."""
    input:
        answers=answer_shards("test"),
    output:
        captions=paths.captions(split="test"),
        faults=paths.answer_faults(),
    log:
        paths.log("answered_captions.{system}"),
    wildcard_constraints:
        system=names_of(PromptedSystem),
    localrule: True
    params:
        revision=revision("answers"),
    script:
        "../workflow/scripts/answered_captions.py"


rule validation_answers:
    """The captions of the validation sample, by which the points of a sweep are compared."""
    input:
        lambda wildcards: prompted(wildcards).choice_files(),
        answers=answer_shards("val"),
    output:
        captions=paths.captions(split="val"),
    log:
        paths.log("validation_answers.{system}"),
    wildcard_constraints:
        system=names_of(PromptedSystem),
    localrule: True
    script:
        "../workflow/scripts/validation_answers.py"
