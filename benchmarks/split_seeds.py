"""One system's seeds, in two groups, should not differ: split_seeds.py STUDY SYSTEM

Run it in the folder that holds results/. The system needs at least four seeds. It tries every way
to halve them, with each of the study's metrics as a claim of its own at 95%, and then with all as
one family. The splits share their seeds, so they are not independent trials.
"""

import sys
from dataclasses import replace
from itertools import combinations

from capstudy.analysis.results import Results
from capstudy.claims.evidence import EvidenceLoader
from capstudy.claims.intervals import FAMILY_ERROR, Contrast, error_of_each, half_width, measure
from capstudy.migrate import open_plan
from capstudy.study.claims import Claim

loader, system, sides = EvidenceLoader(Results(open_plan(sys.argv[1]))), sys.argv[2], {}
for metric in ("bleu_4", "meteor", "rouge_l", "cider_d", "perplexity"):
    evidence = loader.on(Claim(says="", compare=(system, "above", 0), metric=metric))
    if evidence.contrast:
        (sides[metric],) = evidence.contrast.sides
    else:
        print(f"{metric}: {evidence.remark}")
if (seeds := min((len(side.models) for side in sides.values()), default=0)) < 4:
    sys.exit(f"{system} needs at least four seeds, and has {seeds}.")


def halves(side, first):
    groups = first, [seed for seed in range(seeds) if seed not in first]
    return Contrast(
        [
            replace(side, name=str(group), models=[side.models[at] for at in group])
            for group in groups
        ]
    )


def differs(measured, error=FAMILY_ERROR):
    return abs(measured.difference) > half_width(measured.terms, error)


splits = [half for half in combinations(range(seeds), seeds // 2) if seeds % 2 or 0 in half]
families = [measure([halves(side, first) for side in sides.values()]) for first in splits]
print(f"{system}: {len(splits)} splits of {seeds} seeds, and how many of them differ")
print(f"{'':<12}{'largest difference':>20}{'by the verdicts':>17}{'by images alone':>17}")
for metric, found in zip(sides, zip(*families, strict=True), strict=True):
    largest = max(abs(measured.difference) for measured in found)
    alone = sum(differs(measured.without("seeds", "folds")) for measured in found)
    print(f"{metric:<12}{largest:20.2f}{sum(map(differs, found)):17}{alone:17}")
wrong = sum(
    any(differs(measured, error_of_each(family)) for measured in family) for family in families
)
print(f"As one family, {wrong} of the {len(splits)} splits have any verdict.")
