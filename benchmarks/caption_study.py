"""A study of results files, from nothing to its report: caption_study.py RESULTS RESULTS...

Each file holds captions for images of COCO's val2014. The peer is `capstudy score` on the same
files, which gives their scores and nothing else.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

import yaml
from measuring import coco_annotations, run

CAPSTUDY = Path(sys.executable).with_name("capstudy")
files = [str(Path(file).resolve()) for file in sys.argv[1:]]

with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    references = coco_annotations("val", Path(scratch))
    study = {
        "data": {"name": "coco", "path": str(references)},
        "outside": [{"name": f"s{number}", "results": file} for number, file in enumerate(files)],
        "claims": {
            "c": {"says": "s0 wins.", "compare": ["s0", "above", "s1"], "metric": "cider_d"}
        },
    }
    Path("config/studies").mkdir(parents=True)
    Path("config/studies/mine.yaml").write_text(yaml.safe_dump(study))
    studies, scorings = [], []
    # The first of the four turns warms the caches, and is not counted.
    for _ in range(4):
        shutil.rmtree("results", ignore_errors=True)
        studies.append(run([CAPSTUDY, "run", "--cores", "2", "--quiet", "all"]).seconds)
        scorings.append(run([CAPSTUDY, "score", *files, "--references", references]).seconds)
    whole, scoring = median(studies[1:]), median(scorings[1:])
    print(
        f"The study took {whole:.1f} s, which is {whole / scoring:.1f} times the {scoring:.1f} s "
        "of `capstudy score`."
    )
