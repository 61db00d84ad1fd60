"""From a claim and its evidence to a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass

from capstudy.claims.bootstrap import Side, estimates
from capstudy.claims.stored import Estimate, Finding, Verdict
from capstudy.study.claims import Claim

# Below this, the bootstrap's intervals are far too narrow.
FEWEST_IMAGES = 20


@dataclass(frozen=True)
class Evidence:
    """The two sides, or none; and what the verdict is about, or why there is none."""

    sides: tuple[Side, Side] | None
    remark: str = ""


def verdict(claim: Claim, estimate: Estimate) -> Verdict:
    """It holds if the whole interval is on the claimed side of the bound."""
    side, bound = claim.bound
    ends = side * (estimate.low - bound), side * (estimate.high - bound)
    return "holds" if min(ends) > 0 else "reversed" if max(ends) < 0 else "undecided"


def findings(claims: Mapping[str, Claim], evidence: Mapping[str, Evidence]) -> list[Finding]:
    pairs = {name: own.sides for name, own in evidence.items() if own.sides}
    measured, found = estimates(pairs), []
    for name, claim in claims.items():
        known = {
            "name": name,
            "claim": claim,
            "verdict": "not run",
            "remark": evidence[name].remark,
        }
        if name in pairs:
            images, estimate = len(pairs[name][0].models[0]), measured[name]
            known |= {"verdict": verdict(claim, estimate), "estimate": estimate, "images": images}
            if images < FEWEST_IMAGES:
                remark = f"Fewer than {FEWEST_IMAGES} images decide nothing."
                known |= {"verdict": "undecided", "remark": remark}
        found.append(Finding.model_validate(known))
    return found
