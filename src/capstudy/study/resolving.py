"""From a study file to its systems, metrics and claims, all checked before any data is read.

Resolving imports the plugins that the file names, and their descriptions are kept in the plan.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from capstudy.data.needs import Users
from capstudy.errors import InputError, suggestion
from capstudy.hub import HubModel
from capstudy.metrics.catalogue import describe_metrics
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.models import chosen_models
from capstudy.settings import check_name
from capstudy.store.paths import StudyPaths
from capstudy.store.watched import watched_key
from capstudy.study.claims import Claim, stated_claims
from capstudy.study.files import load_study, study_files
from capstudy.study.model import Study
from capstudy.study.papers import papers
from capstudy.study.site import Site
from capstudy.study.stored import earlier_plan
from capstudy.study.substudies import Substudy, check_size, naming, substudies_of
from capstudy.systems.assembly import Systems
from capstudy.systems.catalogue import BUILT_IN, is_hidden
from capstudy.systems.context import Context
from capstudy.systems.plugins import Plugin, describe_plugin


class Resolved(NamedTuple):
    study: Study
    systems: Systems
    plugins: dict[str, Plugin]
    metric_plugins: list[MetricInfo]
    claims: dict[str, Claim]
    # The revision of each pretrained model that a system runs.
    pinned: dict[str, str]
    substudies: Mapping[str, "Resolved"] = {}

    def with_substudies(self) -> Iterator["Resolved"]:
        yield self
        for substudy in self.substudies.values():
            yield from substudy.with_substudies()


def resolve_study(name: str, max_jobs: int = Site().max_jobs) -> Resolved:
    study = load_study(name)
    try:
        check_size(study, max_jobs)
        earlier = earlier_plan(name)
        resolved = _resolve(name, study, Substudy(), _earlier_pins(earlier), earlier)
        _check(study, resolved.systems)
    except InputError as error:
        raise InputError(f"{study_files()[name]}: {error}") from None
    keys = [key for metric in resolved.metric_plugins for key in metric.titles]
    rows = [*(row.name for row in resolved.systems.rows), *(each.name for each in study.outside)]
    present = {name for name in rows if not is_hidden(name, study)}

    def is_wanted(paper: str, claim: Claim) -> bool:
        return paper in study.papers or present.issuperset(claim.systems)

    claims = stated_claims(study.claims, [*BUILT_IN, *resolved.systems], keys, is_wanted)
    below = {
        folder: substudy._replace(claims=claims) if study.split.pools_folds else substudy
        for folder, substudy in resolved.substudies.items()
    }
    return resolved._replace(claims=claims, substudies=below)


def _earlier_pins(plan: Mapping[str, Any]) -> dict[str, str]:
    below = (_earlier_pins(record) for record in plan.get("substudies", {}).values())
    return {model: at for pins in (*below, plan.get("pinned", {})) for model, at in pins.items()}


def _resolve(
    name: str, study: Study, current: Substudy, pins: dict[str, str], earlier: Mapping[str, Any]
) -> Resolved:
    """Resolve the study or substudy `current`, and the substudies below it, without their claims.

    `pins` are the models' revisions, which all substudies share. `earlier` is the record of this
    study's or substudy's last plan.
    """
    plugins: dict[str, Plugin] = {}
    pinned: dict[str, str] = {}

    def describe(variant: str, system: str, settings: Mapping[str, Any]) -> Plugin | None:
        before = earlier.get("plugins", {}).get(variant, {})
        if variant not in plugins and (
            plugin := describe_plugin(variant, system, settings, before)
        ):
            plugins[variant] = plugin
        return plugins.get(variant)

    def pin(model: HubModel) -> str:
        if model.name not in pinned:
            pinned[model.name] = pins[model.name] = model.pin(pins.get(model.name, ""))
        return pinned[model.name]

    systems = Systems(Context(study, StudyPaths(name), describe, pin, current.seed_offset))
    if users := Users(study.users_of_judge):
        if not study.evaluation.judge:
            raise InputError(
                f"{users.need('a model')}. Name it as evaluation.judge, as in `{{system: "
                "endpoint, url: URL, model: NAME}` or `{system: pretrained, model: NAME}`."
            )
        study.evaluation.judge.asked("evaluation.judge", (), pin)
    wanted = (study.image_vector, *systems.feature_names)
    if any(kind.startswith("fine-tuned") for kind in wanted) and study.detector.mode == "frozen":
        raise InputError("image_vector: fine-tuned needs detector.mode: fine-tuned")
    is_tuned = study.detector.mode == "fine-tuned"
    if study.backbone and study.detector_backbone.is_given and is_tuned:
        raise InputError("features from files cannot be fine-tuned; set detector.mode: frozen")
    recorded = {metric["name"]: metric for metric in earlier.get("metric_plugins", ())}
    metrics = [
        replace(metric, watched_key=watched_key(metric.watched, recorded.get(metric.name, {})))
        for metric in describe_metrics(study.evaluation.metrics)
        if metric.watched is not None
    ]
    below = {}
    for folder, substudy in substudies_of(study, systems, current).items():
        with naming(folder):
            changed, before = load_study(name, substudy.changes), earlier.get("substudies", {})
            below[folder] = _resolve(name, changed, substudy, pins, before.get(folder, earlier))
    return Resolved(study, systems, plugins, metrics, {}, pinned, below)


def _check(study: Study, systems: Systems) -> None:
    """Check that the other blocks of the study file agree with its systems."""
    if study.split.pools_folds and (study.outside or study.submission):
        raise InputError(
            "outside and submission need one split, and cross-validation has several. Set them to "
            "[] and null, or name one fold as split.fold."
        )
    for sweep in (candidate for candidate in study.sweeps if candidate.name):
        if not study.computes(metric := sweep.choose_by.removesuffix("_4")):
            raise InputError(f"sweeps: {sweep.name} is chosen by {metric}, so evaluate that metric")
    if study.submission and (submitted := study.submission.system) not in systems.for_new_images:
        raise InputError(
            f"submission.system: '{submitted}' cannot caption new photographs here; "
            f"{suggestion(submitted, systems.for_new_images)}"
        )
    chosen_models(study.evaluation.models)
    known = [*study.systems, *(system.name for system in study.outside)]
    for system in (tuned for tuned in study.evaluation.tuned_with if tuned not in known):
        raise InputError(
            f"evaluation.tuned_with: no system '{system}'; {suggestion(system, known)}"
        )
    for name, settings in study.human.rounds.items():
        check_name(name)
        if settings and name not in papers() and not settings.judged(known):
            raise InputError(f"human.rounds.{name}: name the `systems` that it judges")
        for system in settings.judged(()) if settings else ():
            if system not in known:
                raise InputError(
                    f"human.rounds.{name}: the study has no '{system}'; {suggestion(system, known)}"
                )
