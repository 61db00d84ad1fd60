"""Each rule's time and memory at a tenth of COCO and at all of it: rehearsal.py FOLDER.

The captions are COCO's. The photographs and features are stand-ins, so the scores mean nothing.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
from measuring import Process, run
from stand_ins import write_coco, write_features

from capstudy.migrate import open_plan

STUDY = "stand-in-features"
_JOB = re.compile(r"rule (\w+):\n(?: +.*\n)*? +log: (\S+)\n(?: +.*\n)*? +resources: (.*)")
_FINISHED = re.compile(r"Finished in ([\d.]+) s, with at most (\d+) MB")


def snakemake(*arguments: str) -> Process:
    config = ["--config", f"studies={STUDY}", "data=coco"]
    return run([Path(sys.executable).with_name("capstudy"), "run", *arguments, "-c", 2, *config])


def rehearse(work: Path, one_in: int) -> pd.DataFrame:
    """A row a rule. A rehearsal that was stopped goes on from where it was."""
    planned = work / "planned.txt"
    if not planned.exists():
        shutil.rmtree(work, ignore_errors=True)
        write_coco(work / "coco", one_in)
        shutil.copytree(Path(__file__).with_name("studies"), work / "config/studies")
        os.chdir(work)
        start = snakemake("--dry-run")
        snakemake(f"results/{STUDY}/data/images.parquet")
        write_features(work, open_plan(STUDY))
        planned.write_text(f"{start.seconds} {start.peak_mb}\n{start.output}")
    os.chdir(work)
    snakemake()

    text = planned.read_text()
    jobs = [("(reading the data)", *map(float, text.split()[:2]), None, None)]
    for rule, log, resources in _JOB.findall(text):
        if Path(log).exists():
            asked = dict(re.findall(r"(\w+)=(\d+)", resources))
            used = map(float, _FINISHED.findall(Path(log).read_text())[-1])
            jobs.append((rule, *used, *(float(asked.get(k, "nan")) for k in ("mem_mb", "runtime"))))
    table = pd.DataFrame(jobs, columns=["rule", "seconds", "mb", "asked_mb", "asked_minutes"])
    return table.groupby("rule", sort=False).agg(
        jobs=("seconds", "size"),
        seconds=("seconds", "sum"),
        longest=("seconds", "max"),
        **{column: (column, "max") for column in ("mb", "asked_mb", "asked_minutes")},
    )


folder = Path(sys.argv[1]).resolve()
tenth, whole = rehearse(folder / "tenth", 10), rehearse(folder / "whole", 1)
both = tenth[["seconds", "mb"]].add_prefix("tenth_").join(whole, how="right")
print(both.to_string(float_format="{:.0f}".format, na_rep=""))
