"""Checks of each code path on a device against the CPU.

A check returns the differences that it found, keyed by what it compared.
"""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import nn

from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.bags import detect
from capstudy.features.detector.train import Detection
from capstudy.features.extraction import extract
from capstudy.gpu_check.stand_ins import StandIns
from capstudy.gpu_check.tasks import detection, likelihood, matching, metric_network
from capstudy.study.papers import papers
from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.ensemble import Ensemble
from capstudy.systems.neural.rescoring import caption_log_probs
from capstudy.systems.neural.self_critical import SelfCriticism, sample
from capstudy.systems.neural.settings import SelfCritical
from capstudy.systems.retrieval.by_torch import nearest_by_torch
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.checkpoint import Arrays, Checkpoint, Position
from capstudy.training.loop import Task, fit
from capstudy.training.settings import Recipe

CPU = torch.device("cpu")
Model = TypeVar("Model", bound=nn.Module)
# Relative errors. A GPU trains and extracts in bfloat16, which has 8 bits, and searches in float32.
_BFLOAT16, _FLOAT32 = 0.05, 0.001
# The error allowed in training, relative to the distance that training moved the loss.
_TRAINING = 0.2
_BRIEF = Recipe(epochs=3, batch_size=20, learning_rate=5e-4, warmup=0)


class Difference(NamedTuple):
    found: float
    allowed: float


Differences = dict[str, Difference]


def relative(ours: Any, expected: Any, allowed: float) -> Difference:
    ours, expected = (np.asarray(values, np.float64) for values in (ours, expected))
    return Difference(float(np.linalg.norm(ours - expected) / np.linalg.norm(expected)), allowed)


def _without_dropout(model: Model) -> Model:
    """Turn dropout off, because two devices draw different masks."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
    return model


def _progress(task: Task[Any], device: torch.device, recipe: Recipe = _BRIEF) -> pd.Series:
    """Train, and return how far the validation loss has moved after each epoch."""
    _without_dropout(task.model).to(device).eval()
    with torch.no_grad():
        before = task.validation_loss()
    return fit(task, recipe, 1, device)["val_loss"] - before


def extraction(study: str, stand_ins: StandIns, device: torch.device) -> Differences:
    backbone = load_backbone(stand_ins.backbone(stand_ins.study(study).image_backbone))
    cpu, ours = (
        extract(backbone, stand_ins.photographs(4), 2, on_device) for on_device in (CPU, device)
    )
    return {
        "vectors": relative(ours[0], cpu[0], _BFLOAT16),
        "regions": relative(ours[1], cpu[1], _BFLOAT16),
    }


def _exact_loss(task: Detection) -> float:
    """Return a detector's loss in float32. A few steps move it by less than bfloat16 can show."""
    log_probs = detect(task.model, task.val.bags, CPU, bfloat16=False)
    return -torch.where(torch.from_numpy(task.val.labels), *log_probs).sum().item()


def detector(study: str, stand_ins: StandIns, device: torch.device) -> Differences:
    task, ours = (detection(study, stand_ins, 2, on_device) for on_device in (CPU, device))
    task.settings = ours.settings = task.settings.model_copy(update={"mirror": False})
    before, recipe = _exact_loss(task), _BRIEF.model_copy(update={"epochs": 1, "batch_size": 1})
    for trained, on_device in ((task, CPU), (ours, device)):
        _without_dropout(trained.model)
        fit(trained, recipe, 1, on_device)
    training = relative(_exact_loss(ours) - before, _exact_loss(task) - before, _TRAINING)
    cpu, found = (detect(ours.model, task.val.bags, on_device)[0] for on_device in (CPU, device))
    return {"training": training, "log-probabilities": relative(found, cpu, _BFLOAT16)}


def dmsm(stand_ins: StandIns, device: torch.device) -> Differences:
    cpu, ours = (
        _progress(matching("coco-devlin", stand_ins, 4, on_device), on_device)
        for on_device in (CPU, device)
    )
    return {"training": relative(ours, cpu, _TRAINING)}


def neighbours(stand_ins: StandIns, device: torch.device) -> Differences:
    vectors = stand_ins.features("coco-devlin", "fine-tuned", 3000) - 0.5
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    known, queries, k = vectors[100:], vectors[:100], 160
    searches = {"torch": nearest_by_torch(known, queries, k, device.type)}
    if find_spec("faiss"):
        from capstudy.systems.retrieval.neighbours import nearest

        searches["the study's search"] = nearest(known, queries, k, 1, device.type == "cuda")
    cosines = queries.astype(np.float64) @ known.T
    best = -np.sort(-cosines)[:, :k]
    return {
        name: relative(
            [found.cosines, np.take_along_axis(cosines, found.rows, 1)], [best] * 2, 1e-5
        )
        for name, found in searches.items()
    }


class _Stopping(Checkpoint):
    def save(self, position: Position, arrays: Arrays) -> None:
        super().save(position, arrays)
        raise InterruptedError


def captioner(study: str, name: str, stand_ins: StandIns, device: torch.device) -> Differences:
    """Compare training, resuming, search, an ensemble's search, and scoring given captions."""
    task_on = partial(likelihood, study, name, stand_ins, 4)
    task, path = task_on(device), stand_ins.folder / f"{name}.checkpoint"
    # Hard attention draws its regions, and two devices draw different ones.
    allowed = 3 * _TRAINING if name == "hard-attention" else _TRAINING
    found = {"training": relative(_progress(task, device), _progress(task_on(CPU), CPU), allowed)}

    with suppress(InterruptedError):
        fit(task_on(device), _BRIEF, 1, device, _Stopping(path, name, 0))
    # Zero the weights, so that only the checkpoint can restore their values.
    for weights in (stopped := task_on(device)).model.parameters():
        weights.detach().zero_()
    resumed = fit(stopped, _BRIEF, 1, device, Checkpoint(path, name, np.inf))
    path.unlink()
    histories = resumed, fit(task_on(device), _BRIEF, 1, device)
    changes = (history[["train_loss", "val_loss"]].diff()[1:] for history in histories)
    found["resuming"] = relative(next(changes), next(changes), _BFLOAT16)

    search = stand_ins.network(study, name).settings.search
    words, captions = Vocabulary(stand_ins.words), stand_ins.captions(4)
    ensemble = Ensemble([task.model, copy.deepcopy(task.model)])
    for what, decoder in {"search": task.model, "ensemble": ensemble}.items():
        # Captions that tie may differ, but their log-probabilities may not.
        cpu, ours = (
            decode(decoder, words, task.val.arrays, search, on_device)
            for on_device in (CPU, device)
        )
        found[what] = relative(ours["log_prob"], cpu["log_prob"], _FLOAT32)
    given = task.model, words, task.val.arrays, captions.tokens, captions.owners
    expected, scored = (caption_log_probs(*given, on_device) for on_device in (CPU, device))
    return found | {"rescoring": relative(scored, expected, _FLOAT32)}


def self_critical(stand_ins: StandIns, device: torch.device) -> Differences:
    """Compare the rewards of sampled captions, and check that training moves every weight.

    Two devices draw different captions, so their mean rewards are compared as samples.
    """
    start, words = likelihood("coco-yao", "lstm-a3", stand_ins, 4, CPU), Vocabulary(stand_ins.words)
    fit(start, _BRIEF, 1, CPU)
    settings, rewards = SelfCritical(samples=50, training=_BRIEF), []
    for on_device in (CPU, device):
        corpus = Corpus(stand_ins.captions(4), start.val.arrays, words, on_device)
        task = SelfCriticism(
            copy.deepcopy(start.model).to(on_device), words, corpus, corpus, settings
        )
        inputs = corpus.inputs(torch.arange(4, device=on_device))
        drawn = sample(task.model.eval(), inputs, settings.samples, settings.max_length, 1.0)
        rewards.append(task.reward(drawn, np.arange(4))[:, 1:].cpu().numpy())
    error = float(np.sqrt(sum(samples.var() / samples.size for samples in rewards)))
    fit(task, settings.training, 1, device)
    pairs = zip(task.model.parameters(), start.model.parameters(), strict=True)
    still = [torch.equal(after.cpu(), before) for after, before in pairs]
    return {
        "rewards, in standard errors": Difference(
            abs(np.diff(np.mean(rewards, (1, 2))).item()) / error, 4
        ),
        "share of weights that training left": Difference(float(np.mean(still)), 0),
    }


def image_aware_metrics(stand_ins: StandIns, device: torch.device) -> Differences:
    cpu, ours = (metric_network(stand_ins, on_device) for on_device in (CPU, device))
    given: dict[str, Any] = {
        "images": stand_ins.photographs(4),
        "texts": stand_ins.captions(1).texts,
    }

    def vectors(network: object, what: str) -> list[Any]:
        return [batch.vectors for batch in getattr(network, what)(given[what])]

    return {what: relative(vectors(ours, what), vectors(cpu, what), _FLOAT32) for what in given}


def _study_of(architecture: str) -> str:
    """Return the COCO study of the paper that has this architecture, or else coco-today."""
    found = (paper.name for paper in papers().values() if architecture in paper.models)
    return f"coco-{next(found, 'today')}"


CHECKS: dict[str, Callable[[StandIns, torch.device], Differences]] = {
    **{
        f"extraction, {study}": partial(extraction, study)
        for study in ("coco-devlin", "coco-yao", "coco-today")
    },
    "detector, fine-tuned": partial(detector, "coco-devlin"),
    "detector, frozen": partial(detector, "coco-today"),
    "neighbours": neighbours,
    "dmsm": dmsm,
    "self-critical training": self_critical,
    "image-aware metrics": image_aware_metrics,
    **{name: partial(captioner, _study_of(name), name) for name in ARCHITECTURES},
}
