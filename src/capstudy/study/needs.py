"""What a study's systems, metrics, claims and rounds need, so that nothing else is asked for."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from capstudy.data.needs import DataNeeds, ResultsFile, Users
from capstudy.data.settings import SPLITS
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.info import MetricInfo
from capstudy.study.claims import REPETITION, Claim
from capstudy.study.model import Study
from capstudy.systems.assembly import Systems
from capstudy.systems.base import StudySystem


def data_needs(
    study: Study,
    assembled: Iterable[Systems],
    plugins: Sequence[MetricInfo],
    claims: Mapping[str, Claim],
    issued: Collection[str],
) -> DataNeeds:
    """Work out what a study needs of its data.

    `assembled` has the systems of the study and of each substudy, since they all share its splits.
    `issued` names the rounds that have been issued, which keep their own photographs.
    """
    systems = [system for each in assembled for system in each.values()]
    metrics, rounds = _metrics(study, plugins), study.human.named_rounds
    training = _names(system for system in systems if system.needs_training)
    validation = _names(system for system in systems if system.needs_validation)
    validation = validation or Users(f"the sweep of {each.system}" for each in study.sweeps)
    if study.backbone:
        # A backbone is also there to compare the test images with the training images.
        training = training or _names(each for each in systems if each.feature_names)
        training = training or Users(["the backbone"])
    if study.split.method == "cross-validation":
        training = training or Users(["cross-validation"])
    stated = _claims_about(claims, [system.name for system in systems])
    repeating = (name for name, claim in stated.items() if claim.metric in REPETITION)
    photographs, looked_at = _photographs(study, systems, metrics, training)
    with_people = (name for name, settings in rounds.items() if settings.shows_references)
    judge = study.evaluation.judge
    unissued = (name for name, each in rounds.items() if name not in issued or each.is_by_model)
    references = [
        *(name for name, metric in metrics.items() if metric.needs_references),
        *training,
        *validation,
        # A system's seeds are compared by the metrics that are quick, which need references.
        *_names(system for system in systems if len(system.seeds) > 1),
        *(f"the round {name}" for name in with_people),
        *(["evaluation.judge"] if "judge" in metrics and judge and judge.references else []),
        *(["evaluation.ratings"] if study.evaluation.ratings else []),
    ]
    return DataNeeds(
        training=training,
        validation=validation,
        references=Users(dict.fromkeys(references)),
        photographs=photographs,
        looked_at=looked_at,
        rounds=Users(f"the round {name}" for name in unissued),
        has_rounds=bool(rounds),
        training_captions=Users(repeating),
        likes_training_captions="diversity" in metrics,
        results=tuple(ResultsFile(each.name, each.results, each.columns) for each in study.outside),
        writes_captions=bool(study.own_systems or study.sweeps),
    )


def lack_of_backbone(study: Study, systems: Systems, claims: Mapping[str, Claim]) -> list[str]:
    """Say what needs a backbone, if the study has none."""
    users = Users(
        [
            *_names(system for system in systems.values() if system.feature_names),
            *(name for name, claim in _claims_about(claims, systems).items() if claim.uses_overlap),
            *(["human.stratify"] if study.human.stratify else []),
        ]
    )
    if study.backbone or not users:
        return []
    return [
        f"{users.need('image features')}, but the study has no `backbone`. Name a network for "
        "the photographs, as in `backbone: {source: huggingface, name: facebook/dinov2-small}`, or "
        "features that you have, as in `backbone: {source: file, name: mine, path: features.npz}`."
    ]


def _claims_about(claims: Mapping[str, Claim], systems: Collection[str]) -> dict[str, Claim]:
    """Return the claims whose systems the study has, each under its name in a message."""
    present = (name for name, claim in claims.items() if set(claim.systems) <= set(systems))
    return {f"the claim {name}": claims[name] for name in present}


def _names(systems: Iterable[StudySystem]) -> Users:
    return Users(dict.fromkeys(system.name for system in systems))


def _metrics(study: Study, plugins: Sequence[MetricInfo]) -> dict[str, MetricInfo]:
    names = [*study.evaluation.metrics, *["spice"] * study.evaluation.spice]
    # Where METEOR is left blank, chrF takes its place.
    blank = study.blank_metrics.keys() - {"meteor"}
    built_in = {name: BUILT_IN[name] for name in names if name in BUILT_IN and name not in blank}
    return {**built_in, **{metric.name: metric for metric in plugins}}


def _photographs(
    study: Study,
    systems: Sequence[StudySystem],
    metrics: Mapping[str, MetricInfo],
    training: Users,
) -> tuple[Users, tuple[str, ...]]:
    """Return all that looks at photographs, and the splits whose photographs it looks at."""
    opening = [each for each in systems if any(p.opens_photographs for p in each.with_parts())]
    scoring = [name for name, metric in metrics.items() if metric.needs_images]
    if any(not backbone.is_given for backbone in study.backbones):
        return Users(dict.fromkeys([*training, *_names(opening), *scoring])), SPLITS
    validates = bool(training) or any(system.needs_validation for system in systems)
    splits = {
        "train": any(system.needs_training and system.plugin for system in opening),
        "val": any(
            system.needs_validation
            or study.sweeps
            or (validates and system.captions_all_validation)
            for system in opening
        ),
        "test": bool(opening or scoring),
    }
    looked_at = tuple(split for split, is_looked_at in splits.items() if is_looked_at)
    return Users([*_names(opening), *scoring]), looked_at
