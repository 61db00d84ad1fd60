"""What a person waits for, here and in a checkout of 0.1.0: against_release.py CHECKOUT FOLDER.

FOLDER keeps what is prepared. `beam` and `caption` need a study that has run lstm-a3, so run this
from the folder that holds its results/. `--only slurm` submits the demo to your cluster.
`--flickr8k DATA` also runs all of that study in each release, which takes about two hours.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
from measuring import Process, coco_annotations, run

from capstudy.data.stored import SplitCaptions, image_paths, read_images
from capstudy.features.detector.detections import content_detections
from capstudy.features.detector.labels import mentions
from capstudy.study.resolving import resolve_study
from capstudy.study.run import saved_plan
from capstudy.systems.maxent.settings import MaxEntTraining
from capstudy.systems.maxent.train import Examples, train_maxent
from capstudy.text.tokenizer import tokenize_all
from capstudy.text.vocabulary import Vocabulary, by_frequency

WAITS = ["help", "caption", "beam", "lists", "demo"]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checkout", type=Path)
parser.add_argument("folder", type=Path)
parser.add_argument("--study", default="flickr8k")
parser.add_argument("--only", nargs="*", choices=[*WAITS, "slurm"], default=WAITS)
parser.add_argument("--flickr8k", type=Path, metavar="DATA")
arguments = parser.parse_args()
TREES, FOLDER = (
    (arguments.checkout.resolve(), Path(__file__).resolve().parents[1]),
    arguments.folder,
)
FOLDER.mkdir(exist_ok=True)


def python(tree: Path, *command: object, **environment: str) -> Process:
    return run([sys.executable, *command], {"PYTHONPATH": str(tree / "src"), **environment})


def report(wait: str, old: float, new: float, remark: str = "") -> None:
    print(
        f"{wait}: {old:.2f} s in 0.1.0 and {new:.2f} s now, {old / new:.2f} times as fast{remark}"
    )


def command(*words: object) -> None:
    main = Path(sys.executable).with_name("capstudy")
    times = (min(python(tree, main, *words).seconds for _ in range(3)) for tree in TREES)
    report(f"capstudy {words[0]}", *times)


def search(kind: str, rounds: int = 1) -> None:
    """The releases take turns, so that a change in the machine's speed affects both."""
    script = Path(__file__).with_name("searches.py")
    runs = [
        [python(own, script, kind, FOLDER).output.split() for own in TREES] for _ in range(rounds)
    ]
    old, new = (min(own, key=lambda run: float(run[0])) for own in zip(*runs, strict=True))
    verdict = "are the same" if old[1] == new[1] else "DIFFER"
    report(kind, float(old[0]), float(new[0]), f"; the captions {verdict}")


def coco(part: str, images: int | None = None) -> SplitCaptions:
    table = pd.DataFrame(json.loads(coco_annotations(part, FOLDER).read_text())["annotations"])
    table = table[table["image_id"].isin(table["image_id"].unique()[:images])]
    table = table.sort_values("image_id", kind="stable")
    return SplitCaptions(table.assign(tokens=tokenize_all(table["caption"].tolist())))


def train_on_coco() -> None:
    """One epoch of D-ME. In place of a detector, an image has 70% of its captions' common words."""
    study, train = resolve_study("coco-devlin").study, coco("train")
    vocabulary = Vocabulary.from_captions(train.tokens, study.vocabulary.min_count)
    words, random = (
        [word for word, _ in by_frequency(train.tokens)[:1000]],
        np.random.default_rng(0),
    )

    def examples(split: SplitCaptions) -> Examples:
        chances = mentions(split, words) > 0
        chances = chances * random.random(chances.shape, np.float32)
        found = content_detections(chances > 0.3, chances, words, vocabulary)
        return Examples.of(split, vocabulary, found)

    settings = MaxEntTraining(**{**study.d_me.for_training(), "epochs": 1})
    model, _ = train_maxent(settings, vocabulary, examples(train), examples(coco("val", 10)))
    model.save(FOLDER / "d-me.safetensors")
    np.savez(FOLDER / "detections.npz", **examples(coco("val", 500)).found._asdict())


def from_nothing(tree: Path, *config: str, on_slurm: bool = False) -> float:
    """A whole study, with no compiled code and no table for METEOR."""
    work = Path(mkdtemp(dir=FOLDER)).resolve()
    # Both get the release's flickr8k, because today's asks for three more metrics.
    (work / "config/studies").mkdir(parents=True)
    shutil.copy(TREES[0] / "config/studies/flickr8k.yaml", work / "config/studies")
    graph = "--snakefile", tree / "Snakefile", "--workflow-profile", tree / "profiles/default"
    graph += ("--profile", tree / "slurm") if on_slurm else ()
    options = "--directory", work, "--quiet", "--cores", 2, "--config", *config
    caches = {"CAPSTUDY_CACHE": f"{work}/cache", "NUMBA_CACHE_DIR": f"{work}/numba"}
    return python(tree, "-m", "snakemake", *graph, *options, **caches).seconds


if "help" in arguments.only:
    command("--help")
if "caption" in arguments.only:
    plan = saved_plan(arguments.study)
    photograph = image_paths(plan.manifest.root, read_images(plan.paths.images(), "val"))[0]
    command("caption", photograph, "--study", arguments.study)
if "beam" in arguments.only:
    plan = saved_plan(arguments.study)
    model = Path(plan.paths.model("lstm-a3", 1).weights).parent
    shutil.copytree(model, FOLDER / "lstm-a3", dirs_exist_ok=True)
    np.savez(FOLDER / "inputs.npz", **plan.systems["lstm-a3"].read_inputs(plan.images("val")))
    search("beam", rounds=5)
if "lists" in arguments.only:
    if not (FOLDER / "detections.npz").exists():
        train_on_coco()
    search("lists")
if "demo" in arguments.only:
    report("demo", *(from_nothing(tree, "studies=demo") for tree in TREES))
if "slurm" in arguments.only:
    report("demo on Slurm", *(from_nothing(tree, "studies=demo", on_slurm=True) for tree in TREES))
if arguments.flickr8k:
    config = "studies=flickr8k", f"data={arguments.flickr8k.resolve()}"
    report("flickr8k", *(from_nothing(tree, *config) for tree in TREES))
