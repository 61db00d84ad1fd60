"""Which claims a study can test, and the stored files that each needs. It imports nothing heavy."""

from collections.abc import Iterator

from capstudy.claims.rounds import lack_of_round
from capstudy.features.image_sets import FROZEN
from capstudy.human.model_judgments import model_judgment_files
from capstudy.study.claims import ERRORS, JUDGED, MEASURES, OF_CAPTIONS, PAPERS, SPICE_KEYS, Claim
from capstudy.study.plan import Plan
from capstudy.systems.base import Component, StudySystem
from capstudy.systems.catalogue import is_hidden
from capstudy.systems.sweeps.system import SweptSystem


def skip_reason(plan: Plan, claim: Claim) -> str:
    """Return why the claim cannot be tested in this study, or an empty string if it can."""
    if plan.folds:
        return skip_reason(plan.folds[0], claim)
    swept = [*plan.systems.points, *plan.systems.of(SweptSystem)]
    present = [*(system.name for system in plan.rows), *swept, *plan.partial]
    if absent := [name for name in claim.systems if name not in present]:
        return f"The study does not have {' or '.join(dict.fromkeys(absent))}."
    hidden = [name for name in claim.systems if is_hidden(name, plan.study)]
    if hidden and claim.family == PAPERS:
        return f"In this study, {hidden[0]} is not the paper's system of that name."
    if set(claim.systems) & set(plan.partial) and not partial_system(plan, claim):
        return "Each of the two systems lacks some test images that the other has."
    metric = "spice" if claim.metric in SPICE_KEYS else claim.metric
    if reason := plan.study.blank_metrics.get(metric):
        return f"{reason}."
    if metric in ERRORS and not plan.study.language.is_english:
        return "The patterns of errors are for English alone."
    if metric not in (*MEASURES, *plan.measures.computed_keys):
        return f"The study does not compute {plan.measures.titles[claim.metric]}."
    if claim.metric in JUDGED:
        return lack_of_round(plan, claim)
    for system, beam in sides(plan, claim):
        model = seeded_model(claim, system)
        if claim.metric == "perplexity" and not system.language_model:
            return f"{system.name} is not a language model of its own."
        if beam and claim.metric in plan.measures.resource_keys:
            return f"{plan.measures.titles[claim.metric]} is not measured for each beam size."
        if beam and beam not in model.beams:
            return f"{system.name} is not decoded at a beam of {beam}: see beam_sweep."
    return ""


def partial_system(plan: Plan, claim: Claim) -> str | None:
    """Return the outside system, if any, whose subset of test images the claim is tested on."""
    partial = [name for name in claim.systems if name in plan.partial]
    return next((name for name in partial if set(partial) <= set(plan.outside[name].peers)), None)


def sides(plan: Plan, claim: Claim) -> Iterator[tuple[StudySystem, int | None]]:
    """Yield each system that a side may stand for, with the beam size that the claim names."""
    for name, beam in zip(claim.systems, claim.side_beams, strict=True):
        yield from ((system, beam) for _, system in plan.sources(name))


def seeded_model(claim: Claim, system: StudySystem) -> Component:
    """Return the model whose seeds stand for the system in this claim.

    MERT picks once from the lists of all seeds. So a re-ranked system's seeds count only in claims
    about its language model itself: those on perplexity or on beam sizes.
    """
    of_the_model = claim.metric == "perplexity" or claim.beams
    return (of_the_model and system.language_model) or system


def replicates(plan: Plan, claim: Claim, name: str) -> list[Plan]:
    """Return the plans of the replicates over which one system of a claim is measured.

    The study alone is returned if the system's captions are the same in every replicate, or if the
    claim cannot be measured on the other replicates.
    """
    if name in plan.outside or claim.metric in JUDGED or partial_system(plan, claim):
        return [plan]
    systems = [system for _, system in plan.sources(name)]
    varies = any(system.is_trained or set(system.feature_names) - FROZEN for system in systems)
    return plan.replicates if varies else [plan]


def single_models(plan: Plan, claim: Claim, model: Component) -> list[str]:
    """Return the single models to measure, or none if the headline captions stand for them.

    Slow metrics, and claims on an outside system's images, score only the headline captions.
    """
    is_slow = claim.metric in (*SPICE_KEYS, *plan.measures.resource_keys)
    return [] if is_slow or partial_system(plan, claim) else model.single_models


def measured_files(plan: Plan, claim: Claim, system: StudySystem) -> list[str]:
    """Return the files that hold the measurements for one side of a claim."""
    paths, members = system.paths, single_models(plan, claim, seeded_model(claim, system))
    if claim.metric == "perplexity" and (language_model := system.language_model):
        return [*map(language_model.perplexity_file, members)] or [language_model.perplexity_file()]
    if claim.metric in OF_CAPTIONS:
        decodes = [paths.decodes(system.name, member) for member in members]
        training = [paths.human_captions("train")] if claim.metric == "seen_in_training" else []
        return [*training, *(decodes or [paths.captions(system.name, "test")])]
    if members:
        return [paths.decode_scores(system.name), paths.decode_statistics(system.name)]
    if outside := partial_system(plan, claim):
        return [paths.scores_on(outside, system.name, "test")]
    return [paths.scores(system.name, "test")]


def measured_systems(plan: Plan, claim: Claim, name: str) -> list[StudySystem]:
    """Return the systems whose files hold the measurements for `name`.

    A sweep's points are measured where they ran, except on an outside system's subset of images.
    """
    if partial_system(plan, claim) and claim.metric != "perplexity":
        return [plan.systems[name]]
    return [system for _, system in plan.sources(name)]


def dependencies(plan: Plan) -> list[str]:
    if plan.folds:
        return [file for fold in plan.folds for file in dependencies(fold)]
    paths, files = plan.paths, []
    for claim in (claim for claim in plan.claims.values() if not skip_reason(plan, claim)):
        files += [paths.images()]
        files += [paths.neighbours("test")] if claim.uses_overlap else []
        files += model_judgment_files(plan) if claim.metric in JUDGED else []
        outside = partial_system(plan, claim)
        files += [paths.captions(outside, "test")] if outside else []
        for name in claim.systems:
            for replicate in replicates(plan, claim, name):
                files += replicate.systems[name].remark_files
                for system in measured_systems(replicate, claim, name):
                    judged = claim.metric in JUDGED
                    files += [paths.judgments()] if judged else measured_files(plan, claim, system)
    return list(dict.fromkeys(files))
