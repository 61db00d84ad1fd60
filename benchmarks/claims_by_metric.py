"""A study's claims on BLEU-4 and CIDEr-D, tested on other metrics: claims_by_metric.py STUDY KEY...

Each column's claims are a family of their own. A claim with a margin is left out, because that is
in the points of its own metric, and so is one on beam sizes, which only some metrics score.
"""

import sys
from contextlib import suppress

from capstudy.analysis.results import Results
from capstudy.claims.evidence import EvidenceLoader
from capstudy.claims.verdicts import findings
from capstudy.errors import InputError
from capstudy.migrate import open_plan

plan = open_plan(sys.argv[1])
loader, rows = EvidenceLoader(Results(plan)), {}
for name, claim in plan.claims.items():
    if claim.metric in ("bleu_4", "cider_d") and not claim.margin:
        claims = [claim, *(claim.model_copy(update={"metric": key}) for key in sys.argv[2:])]
        # A system of the study may not have run yet.
        with suppress(InputError):
            evidence = list(map(loader.on, claims))
            if all(on_metric.contrast for on_metric in evidence):
                rows[name] = list(zip(claims, evidence, strict=True))
columns = [
    findings(*({name: row[column][part] for name, row in rows.items()} for part in (0, 1)))
    for column in range(len(sys.argv) - 1)
]
for found in zip(*columns, strict=True):
    cells = (
        "{}: {:z.1f} ({:z.1f}, {:z.1f})".format(finding.verdict, *finding.estimate)
        for finding in found
    )
    print("|", found[0].claim.says, "|", " | ".join(cells), "|")
