"""A study's scorer, and which of its metrics flatter a system."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from capstudy.data.stored import read_split
from capstudy.features.image_sets import FROZEN
from capstudy.metrics.judge.settings import LocalJudge
from capstudy.metrics.models import chosen_models
from capstudy.store.records import read_record
from capstudy.study.metric_inputs import PREPARED
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem
from capstudy.systems.prompted.system import PromptedSystem
from capstudy.systems.sweeps.system import SweptSystem

if TYPE_CHECKING:
    from capstudy.metrics.scoring import Scorer


def study_scorer(
    plan: Plan,
    references: str,
    split: str,
    prepared: Sequence[str] = (),
    training: Sequence[str] = (),
    ratings: Sequence[str] = (),
) -> "Scorer":
    """Build a scorer for the study's metrics, against a stored table of references.

    `prepared`, `training` and `ratings` are a rule's inputs, of one file or none. Without
    `prepared`, the metrics are only `decode_metrics`, and without `ratings` they lack `judge`.
    """
    from capstudy.metrics.judge.stored import StoredRatings
    from capstudy.metrics.scoring import Scorer

    metrics = [name for name in plan.study.evaluation.metrics if ratings or name != "judge"]
    table, files = read_split(references), plan.image_files(split)
    objects = read_record(prepared[0], PREPARED).get("objects") if prepared else None
    return Scorer(
        table.references if plan.manifest.has_references else None,
        metrics if prepared and metrics else plan.measures.decode_metrics,
        ids=table.image_ids,
        paths=[files[image] for image in table.image_ids],
        objects=objects and [objects[image] for image in table.image_ids],
        training=[read_split(file).texts for file in training],
        judge=next(map(StoredRatings.load, ratings), None),
        **scorer_options(plan, prepared),
    )


def scorer_options(plan: Plan, prepared: Sequence[str]) -> dict[str, Any]:
    """Return the keyword arguments of `Scorer` that follow from a study's settings.

    Models are pinned to the commits that were first fetched, so that every job runs the same
    weights even if the hub's cache is updated.
    """
    evaluation = plan.study.evaluation
    models = chosen_models(evaluation.models)
    commits = read_record(prepared[0], PREPARED)["commits"] if prepared else {}
    return {
        "official": evaluation.scorer == "official",
        "java": evaluation.java,
        "language": plan.study.data.language,
        "models": {role: str(models[role]._replace(commit=at)) for role, at in commits.items()},
        "synonyms": next(iter(plan.metric_inputs.synonyms), None),
        "device": plan.study.compute.device,
    }


def judge_device(plan: Plan, threads: int) -> str:
    """Choose the device of a job that asks the judge. One that asks a server imports no torch."""
    if not isinstance(plan.study.evaluation.judge, LocalJudge):
        return "cpu"
    from capstudy.training.device import choose_device

    return choose_device(plan.study.compute.device, threads).type


def tuned_with(plan: Plan, system: StudySystem) -> list[str]:
    """The roles of the metrics' models that a system uses, or that the study file names for it."""
    study, features = plan.study, set(system.feature_names)
    named = study.evaluation.tuned_with.get(system.name, ())
    if isinstance(system, SweptSystem):
        of_points = (tuned_with(*source) for source in plan.sources(system.name))
        return sorted(set(named).union(*of_points))
    backbones = [study.image_backbone] if features & FROZEN else []
    backbones += [study.detector_backbone] if features - FROZEN else []
    sources = {
        Path(backbone.folder or backbone.name) for backbone in backbones if not backbone.is_random
    }
    sources |= {Path(part.hub_model.source) for part in system.with_parts() if part.hub_model}
    models = chosen_models(study.evaluation.models)
    roles = [role for role in study.model_roles if Path(models[role].source) in sources]
    judge = study.evaluation.judge if study.computes("judge") else None
    is_judge = judge and isinstance(system, PromptedSystem) and system.settings.model == judge.model
    return [*named, *roles, *["judge"] * bool(is_judge)]
