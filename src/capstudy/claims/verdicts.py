"""From a claim and its evidence to a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from capstudy.claims.intervals import Contrast, error_of_each, measure
from capstudy.claims.power import needed
from capstudy.claims.stored import FEWEST_IMAGES, Estimate, Finding, JudgedBy, Verdict
from capstudy.study.claims import Claim


@dataclass(frozen=True)
class Evidence:
    """The contrast that tests a claim, with a remark on what the verdict is about.

    If the claim cannot be tested, the contrast is None and the remark says why.
    """

    contrast: Contrast | None
    remark: str = ""
    # Whether the measure means what it does in the papers, so that the sizes can be compared.
    is_as_published: bool = True
    judged_by: JudgedBy | None = None


def verdict(claim: Claim, estimate: Estimate) -> Verdict:
    """Return the verdict. A claim holds if the whole interval is on its side of each bound."""
    margins = [[side * (end - bound) for end in estimate[1:]] for side, bound in claim.bounds]
    if all(min(ends) > 0 for ends in margins):
        return "holds"
    return "reversed" if any(max(ends) < 0 for ends in margins) else "undecided"


def findings(claims: Mapping[str, Claim], evidence: Mapping[str, Evidence]) -> list[Finding]:
    """Test each claim. Families are tested apart, so that none affects another's verdicts."""
    families: dict[str, dict[str, Contrast]] = defaultdict(dict)
    for name, claim in claims.items():
        if contrast := evidence[name].contrast:
            families[claim.family][name] = contrast
    tested = {
        name: fields for family in families.values() for name, fields in _test(claims, family)
    }
    return [
        Finding.model_validate(
            {"name": name, "claim": claim, "remark": evidence[name].remark}
            | {key: getattr(evidence[name], key) for key in ("is_as_published", "judged_by")}
            | tested.get(name, {"verdict": "not run"})
        )
        for name, claim in claims.items()
    ]


def _test(
    claims: Mapping[str, Claim], family: Mapping[str, Contrast]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Test one family, and yield each claim's name with the fields of its finding."""
    measured = measure(list(family.values()))
    fixed = [measurement.without("seeds", "folds") for measurement in measured]
    error, fixed_error = error_of_each(measured), error_of_each(fixed)
    for name, measurement, fixed_measurement in zip(family, measured, fixed, strict=True):
        claim, images, estimate = claims[name], family[name].images, measurement.estimate(error)
        found: dict[str, Any] = {"estimate": estimate, "images": images, "level": 100 - 100 * error}
        if images < FEWEST_IMAGES:
            found["verdict"] = "undecided"
            found["remark"] = f"Fewer than {FEWEST_IMAGES} images decide nothing."
            yield name, found
            continue
        found["verdict"] = verdict(claim, estimate)
        if len(fixed_measurement.terms) < len(measurement.terms):
            found["for_these_models"] = verdict(claim, fixed_measurement.estimate(fixed_error))
        if any(term.source == "judges" for term in measurement.terms):
            found["for_these_judges"] = verdict(
                claim, measurement.without("judges").estimate(error)
            )
        if margin := claim.equivalence_margin:
            found["equivalent"] = -margin < estimate.low and estimate.high < margin
        if found["verdict"] == "undecided":
            distance = min(abs(measurement.difference - bound) for _, bound in claim.bounds)
            found["images_needed"], found["seeds_needed"] = needed(
                distance, measurement.terms, error
            )
        yield name, found
