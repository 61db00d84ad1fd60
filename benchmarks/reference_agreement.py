"""Agreement with people on Nebula and Pascal-50S: reference_agreement.py RATINGS METRIC,METRIC

RATINGS holds nebula_test.json and pascal_50s.json. Neither comes with photographs, so the metrics
must need only references. Further arguments, such as bertscore=NAME, choose the metrics' models.
"""

import json
import sys
from pathlib import Path

import numpy as np

from capstudy import Scorer
from capstudy.data.rated_pairs import RatedPair, RatedPairs
from capstudy.metrics.agreement import metric_agreement
from capstudy.metrics.resampling import RESAMPLES, interval, resampled_totals

folder, metrics = Path(sys.argv[1]), sys.argv[2].split(",")
models = dict(argument.split("=") for argument in sys.argv[3:])

nebula = json.loads((folder / "nebula_test.json").read_bytes())
pairs = [RatedPair(each["imgid"], each["mt"], each["refs"], [each["score"]]) for each in nebula]
found = metric_agreement(RatedPairs(pairs), metrics, models=models)
print(f"Nebula: tau-c of {found.pairs:,} rated captions")
for key, tau in found.tau.items():
    print("  {:<14}{:5.1f}  ({:.1f}, {:.1f})".format(key, tau, *found.intervals[key]))

by_kind = json.loads((folder / "pascal_50s.json").read_bytes())
choices = [choice for kind in by_kind.values() for choice in kind]
scorer = Scorer([choice["references"] for choice in choices], metrics, models=models)
preferred, other = (
    scorer.statistics(
        [choice["captions"][choice["label"] ^ side] for choice in choices]
    ).per_image()
    for side in (0, 1)
)
images = np.unique([choice["image"] for choice in choices], return_inverse=True)[1]
print(f"Pascal-50S: the percentage of {len(choices):,} pairs put in people's order, a tie as half")
for key in preferred:
    is_right = (1 + np.sign(preferred[key] - other[key])) / 2
    by_image = np.column_stack([np.bincount(images, is_right), np.bincount(images)])
    (totals,) = resampled_totals([by_image], 0, RESAMPLES)
    ends = interval(100 * totals[:, 0] / totals[:, 1])
    print("  {:<14}{:5.1f}  ({:.1f}, {:.1f})".format(key, 100 * is_right.mean(), *ends))
