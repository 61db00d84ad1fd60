"""`Scorer.rewards` beside pycocoevalcap's `Cider`, on batches of 50 images by 5 samples: reward.py

The references are those of COCO's train2014. The samples are captions of val2014, so some of their
words are new. Both get tokenized text, and neither's time includes its preparation.
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import coco_annotations, seconds
from pycocoevalcap.cider.cider import Cider

from capstudy import Scorer, tokenize

IMAGES, SAMPLES, BATCHES = 50, 5, 20

with tempfile.TemporaryDirectory() as scratch:
    train, val = (
        json.loads(coco_annotations(part, Path(scratch)).read_text())["annotations"]
        for part in ("train", "val")
    )
references = {}
for entry in train:
    references.setdefault(entry["image_id"], []).append(tokenize(entry["caption"]))
started = time.perf_counter()
scorer = Scorer(list(references.values()), ["cider_d"], ids=list(references))
print(f"Preparing {len(references):,} images: {time.perf_counter() - started:.1f} s")

random, times = np.random.default_rng(0), []
for _ in range(1 + BATCHES):
    images = random.choice(list(references), IMAGES, replace=False).repeat(SAMPLES)
    captions = [tokenize(val[at]["caption"]) for at in random.integers(len(val), size=len(images))]
    truths = {row: references[image] for row, image in enumerate(images)}
    results = {row: [caption] for row, caption in enumerate(captions)}
    # Each batch is timed once, because a second run would meet no new words.
    ours = seconds(lambda: scorer.rewards(images, captions))  # noqa: B023
    theirs = seconds(lambda: Cider().compute_score(truths, results))  # noqa: B023
    times.append((ours, theirs))
# The first batch loads the compiled loops.
ours, theirs = np.mean(times[1:], axis=0)
print(
    f"A batch: capstudy {1000 * ours:.1f} ms, pycocoevalcap {1000 * theirs:.0f} ms; "
    f"{theirs / ours:.0f} times as fast"
)
