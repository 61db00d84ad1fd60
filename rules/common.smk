# The look-ups that the rules share.

import math
import re
from functools import partial, reduce
from operator import getitem

from capstudy.features.image_sets import stored_features
from capstudy.store.paths import BackbonePaths, SharedPaths, StudyPaths
from capstudy.systems.base import Component, LanguageModel, StudySystem

# Their fields stay in braces, as the rules' wildcards.
paths, shared, packs = StudyPaths(), SharedPaths(), BackbonePaths()

# Up to this size, a light step takes less time than a cluster takes to start a job.
SMALL = all(
    each.manifest.size <= 10_000 and each.study.evaluation.scorer != "official"
    for each in RUN.every_plan
)


def one_of(names):
    return "|".join(re.escape(name) for name in sorted(set(names))) or "(?!)"


def names_of(kind, wanted=lambda own: True):
    """A pattern for the systems or models of one class, in any study of this run."""
    found = (own for each in RUN.every_plan for own in each.systems.of(kind).values())
    return one_of(own.name for own in found if wanted(own))


# A cross-validated study has only the few rules that name it. Its folds have all the others.
CROSS_VALIDATED = one_of(name for name, each in RUN.plans.items() if each.folds)
ANY_STUDY = one_of([*RUN.plans, *(each.name for each in RUN.reported)])


wildcard_constraints:
    study=one_of(each.name for each in RUN.every_plan),
    images="[0-9a-f]+",
    backbone="[^/]+",
    pack="[0-9a-f]+",
    split="train|val|test",
    shard=r"\d+",
    seed=r"\d+",
    system=names_of(StudySystem),
    variant=names_of(Component, lambda own: own.seeds),
    lists=names_of(LanguageModel),
    member=r"seed-\d+|ensemble",


def plan(wildcards):
    """The job's study; for shared features, the first study that asks for them."""
    if "study" in wildcards.keys():
        return RUN.plan(wildcards.study)
    if "backbone" in wildcards.keys():
        return RUN.extraction(wildcards.backbone, wildcards.get("pack"))[0]
    return RUN.using(wildcards.images)[0]


def study(wildcards):
    return plan(wildcards).study


def setting(path):
    """A param that holds one setting or block of the study, by its dotted path."""

    return lambda wildcards: reduce(getitem, path.split("."), study(wildcards).plain())


def revision(stage):
    return lambda wildcards: plan(wildcards).revision(stage)


def model_outputs(files):
    """A model's files as outputs that Snakemake leaves in place until their successors are whole."""
    return {name: update(file) for name, file in files._asdict().items()}


def images_of_split(wildcards):
    """A param that changes with the images of the job's split, and with no others."""
    return {f"{wildcards.split} images": plan(wildcards).image_keys[wildcards.split]}


# The table has every split, so new test images change it. An `ancient` input is left out of a
# job's key, which takes the images of its own splits from `images_of_split`, or from other inputs.
image_table = ancient(paths.images())


def shards_of(pattern, split=None):
    """Every shard of a split, by default the job's own: `pattern` holds {shard}."""
    return lambda wildcards: expand(
        pattern, shard=range(plan(wildcards).shards(split or wildcards.split)), allow_missing=True
    )


def threads(wildcards):
    return study(wildcards).compute.threads


def may_use_gpu(wildcards):
    return study(wildcards).compute.device != "cpu"


def on_gpu(wanted=may_use_gpu):
    """The resources that ask for a GPU, for the jobs that want one."""

    def resource(name, value):
        def look_up(wildcards, **job):
            if wanted(wildcards):
                return value
            # A rule that names a resource hides the site's default for it, even if it gives None.
            site = workflow.resource_settings.default_resources
            return site.get(name).evaluate(wildcards, **job).value if site else None

        return look_up

    return {name: resource(name, value) for name, value in RUN.site.gpu_request.items()}


def scaled(factor, most, base, per_thousand_images, regions=lambda wildcards: False):
    """`regions` says if the job maps stored regions: 2 MB a cell and thousand, at 1,024 channels."""

    def request(wildcards, attempt):
        cells = max(own.grid for own in plan(wildcards).extractions.values()) ** 2
        rate = per_thousand_images + 2 * cells * regions(wildcards)
        usual = base + rate * plan(wildcards).manifest.size / 1000
        first = max(1, round(usual * getattr(study(wildcards).compute, factor)))
        return min(most, first * min(attempt, 3))

    return request


# Megabytes and minutes that grow with the data, and again with the second and third attempts.
memory = partial(scaled, "memory_factor", math.inf)
minutes = partial(scaled, "time_factor", RUN.site.max_runtime)
