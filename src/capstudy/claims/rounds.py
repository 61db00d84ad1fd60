"""Which rounds of judging could decide a claim. It imports nothing heavy."""

from collections.abc import Iterator

from capstudy.claims.stored import FEWEST_IMAGES
from capstudy.study.claims import JUDGED, Claim
from capstudy.study.human import EACH_OTHER, RoundSettings
from capstudy.study.plan import Plan


def is_head_to_head(claim: Claim, against: str) -> bool:
    """Whether a round that judges a claim's systems sets them against each other."""
    return against in (*claim.systems, EACH_OTHER)


def could_decide(claim: Claim, settings: RoundSettings) -> bool:
    """Whether a round asks the claim's question about all of the claim's systems."""
    if JUDGED[claim.metric] not in settings.protocols:
        return False
    if not set(claim.systems) <= set(settings.systems or ()):
        return False
    is_one_difference = len(set(claim.systems)) == 2 and len(set(claim.side_images)) == 1
    return is_one_difference or not is_head_to_head(claim, settings.against)


def lack_of_round(plan: Plan, claim: Claim) -> str:
    """Say which round a claim on judgments needs, or return "" if the study has one."""
    rounds = [*plan.rounds.values(), *(issued.settings for issued in plan.issued.values())]
    if any(could_decide(claim, settings) for settings in rounds):
        return ""
    systems = ", ".join(dict.fromkeys(claim.systems))
    return (
        "No round of judging could decide this. Add one under human.rounds, with "
        f"`protocols: [{JUDGED[claim.metric]}]` and `systems: [{systems}]`."
    )


def undecidable_claims(plan: Plan) -> Iterator[str]:
    """Yield a warning for each claim of the study file that no amount of judging could decide."""
    images = min(plan.study.human.images, plan.pictured)
    for name, claim in plan.claims.items():
        if name not in plan.study.claims or claim.metric not in JUDGED:
            continue
        if lack := lack_of_round(next(iter(plan.folds), plan), claim):
            yield f"The claim {name}: {lack}"
        elif images < FEWEST_IMAGES:
            yield (
                f"The claim {name}: its round has {images} images, and fewer than "
                f"{FEWEST_IMAGES} decide nothing. Raise human.images, or add photographs."
            )
