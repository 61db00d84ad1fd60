"""The one training loop. It can be stopped at any moment and resumed."""

import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from capstudy.errors import InputError
from capstudy.store.progress import duration, progress
from capstudy.training.checkpoint import Checkpoint, Position
from capstudy.training.device import mixed_precision
from capstudy.training.settings import Recipe
from capstudy.training.snapshot import restore_snapshot, take_snapshot

log = logging.getLogger(__name__)
Batch = TypeVar("Batch")
Rows = NDArray[np.intp]

# Reading a loss makes the host wait for the GPU, so it is done only this often.
_STEPS_BETWEEN_CHECKS = 50


class Task(ABC, Generic[Batch]):
    """A model, its examples and its loss."""

    model: nn.Module
    examples: int

    def batches(self, batch_size: int, random: np.random.Generator) -> list[Rows]:
        """One epoch: ceil(examples / batch_size) batches of example numbers."""
        order = random.permutation(self.examples)
        return np.array_split(order, math.ceil(self.examples / batch_size))

    @abstractmethod
    def load(self, batches: Sequence[Rows]) -> Iterable[Batch]:
        """The batches as tensors on the model's device."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """Return the batch's mean loss.

        Make any random choices here and with torch, because checkpoints save torch's random state.
        """

    @abstractmethod
    def validation_loss(self) -> float:
        """Return the loss on validation data. The epoch with the lowest loss is kept."""

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Optimizer groups. A group's `scale` multiplies its learning rate."""
        return [{"params": list(self.model.parameters())}]


def fit(
    task: Task[Batch],
    recipe: Recipe,
    seed: int,
    device: torch.device,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """Train, leave the model with its best epoch's weights, and return the history."""
    model = task.model.to(device)
    optimizer = torch.optim.AdamW(
        task.parameter_groups(), weight_decay=recipe.weight_decay, betas=(0.9, 0.99), fused=True
    )
    torch.manual_seed(seed)
    position, best = _resume(checkpoint, model, optimizer)
    steps = math.ceil(task.examples / recipe.batch_size)
    began = saved = time.monotonic()
    first_step = position.step

    for epoch in range(len(position.history), recipe.epochs):
        batches = task.batches(recipe.batch_size, np.random.default_rng([seed, epoch]))
        batches = batches[position.step - epoch * steps :]
        model.train()
        unchecked = []
        label, later = f"Epoch {epoch + 1} of {recipe.epochs}", steps * (recipe.epochs - epoch - 1)
        for batch in progress(task.load(batches), len(batches), f"{label}, steps", later):
            rate = learning_rate(recipe, position.step, steps * recipe.epochs)
            with mixed_precision(device):
                loss = task.loss(batch)
            _update(optimizer, model, loss, rate, recipe.clip_norm)
            position.step += 1
            unchecked.append(loss.detach())
            due = (
                checkpoint
                if checkpoint and time.monotonic() - saved >= checkpoint.seconds
                else None
            )
            if due or len(unchecked) == _STEPS_BETWEEN_CHECKS or position.step % steps == 0:
                _account(position, unchecked)
            if due:
                due.save(position, take_snapshot(model, best, optimizer))
                saved = time.monotonic()

        model.eval()
        with torch.no_grad():
            val_loss = task.validation_loss()
        if not math.isfinite(val_loss):
            raise InputError(f"The validation loss is {val_loss} after step {position.step}.")
        if all(val_loss < row["val_loss"] for row in position.history):
            best = {key: value.to("cpu", copy=True) for key, value in model.state_dict().items()}
        row = {
            "epoch": epoch + 1,
            "train_loss": position.running_loss / steps,
            "val_loss": val_loss,
        }
        left = (time.monotonic() - began) / max(1, position.step - first_step) * later
        losses = "loss {train_loss:.4f}, on validation {val_loss:.4f}".format_map(row)
        log.info("%s: %s; about %s left", label, losses, duration(left))
        position = Position(position.step, history=[*position.history, row])

    model.load_state_dict(best)
    history = pd.DataFrame(position.history)
    return history.assign(chosen=history.index == history["val_loss"].idxmin())


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    rising = (step + 1) / max(1.0, recipe.warmup * steps)
    falling = (steps - step) / ((1 - recipe.warmup) * steps)
    return recipe.learning_rate * min(rising, falling, 1.0)


def _resume(
    checkpoint: Checkpoint | None, model: nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[Position, dict[str, Tensor]]:
    """Restore any checkpoint, and return the position to go on from and the best weights so far."""
    if not (stored := checkpoint.load() if checkpoint else None):
        return Position(), {}
    position, arrays = stored
    return position, restore_snapshot(arrays, model, optimizer)


def _update(
    optimizer: torch.optim.Optimizer, model: nn.Module, loss: Tensor, rate: float, clip: float
) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate * group.get("scale", 1.0)
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), clip)
    optimizer.step()


def _account(position: Position, unchecked: list[Tensor]) -> None:
    """Add the latest losses to the epoch's sum, and raise an error if any loss is not finite."""
    first = position.step - len(unchecked) + 1
    for step, loss in enumerate(torch.stack(unchecked).tolist(), start=first):
        if not math.isfinite(loss):
            raise InputError(f"The loss is {loss} at step {step}. Lower training.learning_rate.")
        position.running_loss += loss
    unchecked.clear()
