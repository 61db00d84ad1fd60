"""Which claims a study can test, and the stored files that each needs. It imports nothing heavy."""

from capstudy.metrics.catalogue import METRIC_OF, TITLES
from capstudy.report import judged
from capstudy.study.claims import JUDGED, Claim
from capstudy.study.plan import Plan


def skip_reason(plan: Plan, claim: Claim) -> str:
    """Why the claim cannot be tested here, or nothing."""
    study, evaluation = plan.study, plan.study.evaluation
    if absent := [name for name in claim.systems if name not in (*plan.systems, *study.swept)]:
        return f"The study does not have {' or '.join(dict.fromkeys(absent))}."
    computed = [*evaluation.metrics, *(["spice"] if evaluation.spice else [])]
    if claim.metric in METRIC_OF and METRIC_OF[claim.metric] not in computed:
        return f"The study does not compute {TITLES[claim.metric]}."
    for system, beam in zip(claim.systems, claim.beams or (None, None), strict=True):
        if claim.metric == "perplexity" and not study.perplexity_file(system):
            return f"{system} is not a language model of its own."
        if beam and (system not in study.neural or beam not in study.neural[system].beams):
            return f"{system} is not decoded at a beam of {beam}: see beam_sweep."
    return ""


def single_models(plan: Plan, claim: Claim, system: str) -> list[str]:
    """The seeds whose own results stand for a system. With none, its headline captions do."""
    model = plan.study.neural.get(system)
    picked = system in plan.study.reranked and claim.metric != "perplexity" and not claim.beams
    if model is None or picked or claim.metric == "spice":
        return []
    return [f"seed-{seed}" for seed in model.seeds]


def claim_files(plan: Plan, claim: Claim) -> list[str]:
    if skip_reason(plan, claim):
        return []
    files = ["data/images.parquet", *(["neighbours/test.parquet"] if claim.images != "all" else [])]
    if claim.metric in JUDGED:
        return [*files, *judged.FILES]
    for system in claim.systems:
        members = [f"decodes/{system}/{own}" for own in single_models(plan, claim, system)]
        if claim.metric == "perplexity":
            own = [f"{member}.perplexity.json" for member in members]
            files += own or [str(plan.study.perplexity_file(system))]
        elif claim.metric == "seen_in_training":
            files += [f"{member}.parquet" for member in members] or [f"captions/{system}.test.json"]
            files += ["data/captions.train.parquet"]
        elif members:
            files += [f"decodes/{system}/{name}.parquet" for name in ("scores", "statistics")]
        else:
            files += [f"scores/{system}.test.parquet"]
    return files
