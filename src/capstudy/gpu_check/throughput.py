"""How fast each kind of work runs on a device, and how much of it each COCO study has."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from capstudy.environment import environment
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.bags import detect
from capstudy.features.extraction import extract
from capstudy.features.image_sets import FROZEN
from capstudy.features.settings import BackboneSettings
from capstudy.gpu_check.stand_ins import CAPTIONS_AN_IMAGE, StandIns
from capstudy.gpu_check.tasks import detection, likelihood, matching, metric_network
from capstudy.systems.neural.decoding import decode, neural_lists
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.neural.transformer import COMPILE
from capstudy.systems.reranked.system import DmsmRescorer
from capstudy.text.vocabulary import END, Vocabulary
from capstudy.training.loop import Rows, Task, fit
from capstudy.training.settings import Recipe

# The training, validation and test images of each study's split.
STUDIES = {
    "coco-devlin": (82_783, 20_243, 20_244),
    "coco-yao": (82_783, 5_000, 5_000),
    "coco-yao-resnet152": (82_783, 5_000, 5_000),
    "coco-today": (113_287, 5_000, 5_000),
}
LEFT_OUT = (
    "The hours leave out validation during training, re-ranking features, pretrained captioners, "
    "the time that jobs take to start, and all work on the CPU."
)
_WARM_UP, _MOST_STEPS = 2, 2000


class Speed(NamedTuple):
    """A measured speed. `waits` is how often the host waited for the GPU in a training step."""

    per_second: float
    unit: str
    waits: float | None = None


class Work(NamedTuple):
    name: str
    # How much work the study has, in the unit that `measure` reports.
    amount: int
    measure: Callable[[StandIns, torch.device], Speed]


def _clock(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


class _Timed(Task[Any]):
    """A task that repeats another task's batches for some seconds, to time the real loop."""

    def __init__(self, task: Task[Any], device: torch.device, seconds: float) -> None:
        self.task, self.model, self.device, self.seconds = task, task.model, device, seconds
        # The number of examples is so large that the epoch never ends.
        self.examples = 10**9
        self.steps, self.elapsed, self.waits = 0, 0.0, 0

    def batches(self, batch_size: int, random: np.random.Generator) -> list[Rows]:
        return list(islice(cycle(self.task.batches(batch_size, random)), _MOST_STEPS))

    def load(self, batches: Sequence[Rows]) -> Iterator[Any]:
        loaded = iter(self.task.load(batches))
        yield from islice(loaded, _WARM_UP)
        started = _clock(self.device)
        watch = torch.cuda.set_sync_debug_mode if self.device.type == "cuda" else lambda _: None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            watch("warn")
            for batch in loaded:
                yield batch
                self.steps += 1
                if time.perf_counter() - started > self.seconds:
                    break
            watch("default")
        self.elapsed = _clock(self.device) - started
        self.waits = sum("called a synchronizing" in str(warning.message) for warning in caught)

    def loss(self, batch: Any) -> Tensor:
        return self.task.loss(batch)

    def validation_loss(self) -> float:
        return 0.0


def _training(
    build: Callable[[StandIns, int, torch.device], Task[Any]],
    recipe: Recipe,
    unit: str,
    stand_ins: StandIns,
    device: torch.device,
) -> Speed:
    timed = _Timed(
        build(stand_ins, recipe.batch_size, device), device, 0.1 if stand_ins.small else 2
    )
    fit(timed, recipe.model_copy(update={"epochs": 1}), 1, device)
    waits = timed.waits / timed.steps if device.type == "cuda" else None
    return Speed(timed.steps * recipe.batch_size / timed.elapsed, unit, waits)


def compiled_training(stand_ins: StandIns, device: torch.device) -> Speed:
    """Time coco-today's training of the Transformer when compiled. Compiling is not timed."""
    recipe = stand_ins.network("coco-today", "transformer").settings.training
    build = partial(likelihood, "coco-today", "transformer")
    with environment({COMPILE: "1"}):
        return _training(build, recipe, "captions", stand_ins, device)


def _inference(
    run: Callable[[int], object], items: int, unit: str, stand_ins: StandIns, device: torch.device
) -> Speed:
    """Time `run`, which processes a given number of items. `items` is enough to fill a GPU."""
    items = items if device.type == "cuda" and not stand_ins.small else 8
    run(min(items, 64))
    started = _clock(device)
    run(items)
    return Speed(items / (_clock(device) - started), unit)


def _extraction(settings: BackboneSettings, stand_ins: StandIns, device: torch.device) -> Speed:
    backbone = load_backbone(stand_ins.backbone(settings))
    return _inference(
        lambda count: extract(backbone, stand_ins.photographs(count), 0, device),
        *(512, "images", stand_ins, device),
    )


def _detecting(study: str, stand_ins: StandIns, device: torch.device) -> Speed:
    task = detection(study, stand_ins, 128, device)
    return _inference(
        lambda count: detect(task.model, task.val.bags, device, range(count)),
        *(128, "images", stand_ins, device),
    )


def _search(study: str, name: str, lists: bool, stand_ins: StandIns, device: torch.device) -> Speed:
    """Time a search in which no caption ends early, so a trained model will be faster."""
    images = 160 if lists else 1300
    task, system = (
        likelihood(study, name, stand_ins, images, device),
        stand_ins.network(study, name),
    )
    task.model.get_parameter("output.bias").data[END] -= 100

    def search(count: int) -> object:
        inputs = {kind: rows[:count] for kind, rows in task.val.arrays.items()}
        if lists:
            return list(neural_lists(task.model, inputs, system.n_best, device))
        return decode(
            task.model, Vocabulary(stand_ins.words), inputs, system.settings.search, device
        )

    return _inference(search, images, "images", stand_ins, device)


def _embedding(what: str, stand_ins: StandIns, device: torch.device) -> Speed:
    encode: Callable[[Any], Iterable[object]] = getattr(metric_network(stand_ins, device), what)
    given = stand_ins.photographs(512) if what == "images" else stand_ins.captions(400).texts
    return _inference(
        lambda count: list(encode(given[:count])), len(given), what, stand_ins, device
    )


def work_of(name: str, stand_ins: StandIns) -> Iterator[Work]:
    """Yield each kind of work that a study runs on a GPU."""
    (train, val, test), study, systems = (
        STUDIES[name],
        stand_ins.study(name),
        stand_ins.systems(name),
    )
    images, captions, recipe = (
        train + val + test,
        train * CAPTIONS_AN_IMAGE,
        study.detector.training,
    )
    frozen = [study.image_backbone] if {study.image_vector, *systems.feature_names} & FROZEN else []
    # The detector's baseline reads its frozen backbone. Fine-tuned vectors take one more pass.
    passes = [
        study.detector_backbone,
        *(backbone for backbone in frozen if backbone != study.detector_backbone),
    ]
    passes += [study.detector_backbone] if "fine-tuned" in systems.feature_names else []
    for backbone in dict.fromkeys(passes):
        amount = images * passes.count(backbone)
        yield Work(f"extraction by {backbone.name}", amount, partial(_extraction, backbone))
    training = partial(_training, partial(detection, name), recipe, "images")
    yield Work("detector, training", recipe.epochs * train, training)
    yield Work("detector, detecting", images, partial(_detecting, name))
    if systems.of(DmsmRescorer):
        training = partial(_training, partial(matching, name), study.dmsm.training, "captions")
        yield Work("dmsm, training", study.dmsm.training.epochs * captions, training)
    for system in systems.of(NeuralSystem).values():
        recipe, seeds = system.settings.training, len(system.seeds)
        training = partial(_training, partial(likelihood, name, system.name), recipe, "captions")
        yield Work(f"{system.name}, training", seeds * recipe.epochs * captions, training)
        # An ensemble's search costs as much as its single models' together.
        searches = len(system.beams) * seeds * (2 if seeds > 1 else 1) * (val + test)
        yield Work(f"{system.name}, search", searches, partial(_search, name, system.name, False))
        if system.is_reranked:
            lists = partial(_search, name, system.name, True)
            yield Work(f"{system.name}, n-best lists", seeds * (val + test), lists)
    if "siglip" in study.model_roles:
        yield Work("siglip, images", test, partial(_embedding, "images"))
        yield Work("siglip, texts", test * len(systems.rows), partial(_embedding, "texts"))
