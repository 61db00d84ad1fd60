"""`capstudy score` beside pycocoevalcap, as whole processes: scoring.py RESULTS.

RESULTS holds a caption for each image of COCO's val2014. Both read all of val2014's references.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median_high

from measuring import coco_annotations, run

CAPSTUDY, TOOLKIT = (
    Path(sys.executable).with_name("capstudy"),
    Path(__file__).with_name("toolkit_scores.py"),
)

with tempfile.TemporaryDirectory() as scratch:
    references, results = coco_annotations("val", Path(scratch)), Path(scratch, "results.json")
    captions = json.loads(Path(sys.argv[1]).read_text())
    caches = {"CAPSTUDY_CACHE": f"{scratch}/cache", "NUMBA_CACHE_DIR": f"{scratch}/numba"}
    command = [CAPSTUDY, "score", results, "--references", references, "--format", "json"]

    results.write_text(json.dumps(captions[:5000]))
    first = run(command, caches)
    print(f"First run, which fills the caches: {first.seconds:.1f} s, {first.peak_mb:.0f} MB")
    for images in (5000, len(captions)):
        results.write_text(json.dumps(captions[:images]))
        # They take turns, so that a change in the machine's speed affects both.
        theirs, ours = [], []
        for _ in range(3):
            theirs.append(run([sys.executable, TOOLKIT, results, references]))
            ours += [run(command, caches) for _ in range(3)]
        peer, our_run = median_high(theirs), median_high(ours)
        official = json.loads(peer.output.splitlines()[-1])
        scores = json.loads(our_run.output)["systems"][0]["scores"].values()
        gap = max(abs(a - b) for a, b in zip(scores, official, strict=True))
        print(
            f"{images:,} images: pycocoevalcap {peer.seconds:.1f} s, "
            f"capstudy {our_run.seconds:.2f} s "
            f"({min(ours).seconds:.2f} to {max(ours).seconds:.2f}) and {our_run.peak_mb:.0f} MB, "
            f"{peer.seconds / our_run.seconds:.1f} times as fast; scores differ by up to {gap:.5f}"
        )
