"""A model judge's agreement with Flickr8k's experts: judge_agreement.py FLICKR8K JUDGE.yaml PAIRS

It rates all the pairs of a seeded sample of the images, until there are at least PAIRS. The images
are among those after the 500th by name, so that the first 500 remain for trying out a rubric.
"""

import logging
import sys
from pathlib import Path

from capstudy.data.rated_pairs import read_expert
from capstudy.data.sampling import sample_images
from capstudy.metrics.agreement import metric_agreement
from capstudy.study.yaml_files import read_yaml

logging.basicConfig(format="%(message)s")
logging.getLogger("capstudy").setLevel(logging.INFO)
folder, judge, wanted = Path(sys.argv[1]), read_yaml(Path(sys.argv[2])), int(sys.argv[3])

rated = read_expert(folder / "ExpertAnnotations.txt", folder / "Flickr8k.token.txt")
images, pairs = sorted({pair.image for pair in rated.pairs})[500:], []
for row in sample_images(images, len(images), 0, "judge"):
    pairs += [pair for pair in rated.pairs if pair.image == images[row] and len(pairs) < wanted]
found = metric_agreement(
    rated._replace(pairs=pairs), ["cider_d", "judge"], images=folder, judge=judge
)
print(f"Tau-c of {found.ratings:,} ratings of {found.pairs:,} pairs")
for key, tau in found.tau.items():
    print("  {:<14}{:5.1f}  ({:.1f}, {:.1f})".format(key, tau, *found.intervals[key]))
