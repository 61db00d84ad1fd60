"""Some steps of each neural model at its paper's width: paper_steps.py FOLDER CHECKED_IMAGES.

FOLDER is rehearsal.py's, whose captions and stand-in features are used. The detector has random
weights, and reads any folder of 16 photographs or more. Each model runs in a process of its own.
"""

import argparse
import logging
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from capstudy.data.stored import read_split
from capstudy.features.detector.bags import ImageBags, detect
from capstudy.features.detector.labels import mentions, read_attributes
from capstudy.features.detector.train import Detection, Labelled, tunable_detector
from capstudy.features.stored import read_features
from capstudy.store.memory import peak_mb
from capstudy.study.resolving import resolve_study
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.neural.train import Likelihood
from capstudy.systems.reranked.dmsm import model as dmsm
from capstudy.systems.reranked.dmsm.train import Matching, Pairs
from capstudy.systems.reranked.dmsm.trigrams import all_trigrams
from capstudy.text.vocabulary import END, Vocabulary
from capstudy.training.device import choose_device
from capstudy.training.loop import Task, fit
from capstudy.training.settings import Recipe

RESOLVED = resolve_study("coco-devlin"), resolve_study("coco-yao")
DEVLIN, YAO = (resolved.study for resolved in RESOLVED)
NEURAL = {
    name: system for study in RESOLVED for name, system in study.systems.of(NeuralSystem).items()
}
# The LSTM-A family is one network, so one member stands for it.
MODELS = ["detector", "dmsm", "lstm-a3", *(n for n in NEURAL if not NEURAL[n].architecture.wiring)]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("photographs", type=Path)
parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
parser.add_argument("--only", choices=MODELS)
arguments = parser.parse_args()
if not arguments.only:
    for name in MODELS:
        subprocess.run([sys.executable, *sys.argv, "--only", name], check=True)
    sys.exit()
logging.disable()
RESULTS, DEVICE = (
    arguments.folder / "whole/results/stand-in-features",
    choose_device(arguments.device, 2),
)
TRAIN = read_split(RESULTS / "data/captions.train.parquet")


def step_seconds(task: Task, recipe: Recipe, steps: int) -> float:
    """Of the real loop, on an epoch's first batches, after one step that is not counted."""
    batches, load, clock = task.batches(recipe.batch_size, np.random.default_rng(0)), task.load, []

    def timed(_):
        for batch in load(batches[: steps + 1]):
            yield batch
            if DEVICE.type == "cuda":
                torch.cuda.synchronize()
            clock.append(time.perf_counter())

    task.load, task.validation_loss = timed, lambda: 0.0
    fit(task, recipe.model_copy(update={"epochs": 1}), 1, DEVICE)
    return (clock[-1] - clock[0]) / steps


def report(task: Task, recipe: Recipe, steps: int) -> None:
    step = step_seconds(task, recipe, steps)
    hours = step * task.examples / recipe.batch_size * recipe.epochs / 3600
    print(f"{arguments.only}: {step:.2f} s a step, so {hours:.1f} hours a model;", end=" ")


def stored(channel: str) -> np.ndarray:
    return read_features(RESULTS / f"features/{channel}.train.safetensors")


def detector() -> None:
    settings, words = DEVLIN.detector, read_attributes(RESULTS / "detector/words.json")
    labels, source = (
        mentions(TRAIN, words) > 0,
        DEVLIN.backbone.model_copy(update={"weights": "random"}),
    )
    model = tunable_detector(words, source, labels, settings)
    some = list(islice(arguments.photographs.rglob("*.jpg"), 16))
    paths = [some[row % len(some)] for row in range(len(labels))]
    train = Labelled(ImageBags(paths, model.backbone, settings.image_size), labels)
    report(Detection(model, train, train, settings), settings.training, 2)
    started = time.perf_counter()
    detect(model, ImageBags(some, model.backbone, settings.image_size), DEVICE)
    print(f"detects {len(some) / (time.perf_counter() - started):.2f} images a second;", end=" ")


def matching() -> None:
    pairs = Pairs(TRAIN, stored("frozen"))
    trigrams, size = all_trigrams(TRAIN.tokens), pairs.vectors.shape[1]
    model = dmsm.Dmsm(dmsm.ModelConfig(settings=DEVLIN.dmsm, image_size=size, trigrams=trigrams))
    model.standardise.measure(pairs.vectors)
    report(Matching(model, pairs, pairs, DEVICE), DEVLIN.dmsm.training, 3)


def captioner(name: str) -> None:
    variant = NEURAL[name]
    vocabulary, vectors = Vocabulary.load(RESULTS / "data/vocabulary.json"), stored("frozen")
    # GoogLeNet has 1,024 channels. All images share one grid, which saves writing 8.3 GB.
    grid = vectors[: YAO.attention_grid**2, :1024].astype(np.float16)
    sources = {
        "fine-tuned": vectors,
        "frozen": vectors[:, :1024],
        "frozen-regions": np.lib.stride_tricks.as_strided(
            grid, (len(vectors), *grid.shape), (0, *grid.strides)
        ),
        "attributes": stored("attributes"),
        "detected": stored("detected"),
    }
    features = {kind: sources[feature] for kind, feature in variant.inputs.items()}
    sizes = {kind: rows.shape[-1] for kind, rows in features.items()}
    corpus = Corpus(TRAIN, features, vocabulary, DEVICE)
    model = ModelConfig(
        system=variant.base, network=variant.network(), sizes=sizes, words=vocabulary.words
    ).build()
    few = {kind: rows[:40].copy() for kind, rows in features.items()}
    model.adapt(few, corpus.encoded)
    report(Likelihood(model, corpus, corpus, 0), variant.settings.training, 3)
    # Under this penalty every caption takes all `max_length` steps.
    model.output.bias.data[END] -= 100
    started = time.perf_counter()
    decode(model, vocabulary, few, variant.settings.search, DEVICE)
    print(f"searches at least {40 / (time.perf_counter() - started):.0f} images a second;", end=" ")


{"detector": detector, "dmsm": matching}.get(arguments.only, lambda: captioner(arguments.only))()
print(f"at most {peak_mb():.0f} MB")
