"""Training by noise-contrastive estimation, with unigram noise and AdaGrad."""

import logging
import math
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.data.stored import SplitCaptions
from capstudy.features.detector.detections import Detections
from capstudy.metrics.compiled import compiled
from capstudy.systems.maxent.model import (
    ATTRIBUTE,
    FIRST_ROW,
    SCORE,
    MaxEnt,
    Table,
    find_rows,
    mark,
    word_score,
)
from capstudy.systems.maxent.settings import MaxEntTraining
from capstudy.text.sentences import Ragged, offsets
from capstudy.text.vocabulary import START, Vocabulary
from capstudy.training.checkpoint import Checkpoint, Position

log = logging.getLogger(__name__)


class Examples(NamedTuple):
    """Encoded captions, the image of each, and the images' detections."""

    captions: Ragged
    owners: NDArray[np.intp]
    found: Detections

    @classmethod
    def of(cls, split: SplitCaptions, vocabulary: Vocabulary, found: Detections) -> "Examples":
        return cls(
            Ragged.of([vocabulary.encode(text) for text in split.tokens]), split.owners, found
        )


def train_maxent(
    settings: MaxEntTraining,
    vocabulary: Vocabulary,
    train: Examples,
    val: Examples,
    checkpoint: Checkpoint | None = None,
) -> tuple[MaxEnt, pd.DataFrame]:
    """Train D-ME. Return the model at its epoch of lowest validation perplexity, and the history.

    An epoch is one compiled call, so checkpoints fall between epochs.
    """
    size, tokens = len(vocabulary), train.captions.values
    table = Table.zeros(size, settings)
    model = MaxEnt(settings, vocabulary, table, _successors(train.captions, size))
    # Starting as the noise distribution makes the first updates informative.
    log_noise = np.log(np.bincount(tokens, minlength=size).clip(min=1) / len(tokens))
    table.weights[FIRST_ROW : FIRST_ROW + 2 * size] = np.tile(log_noise, 2)
    squares, best = np.ones_like(table.weights), np.empty_like(table.weights)
    arrays = {"weights": table.weights, "squares": squares, "best": best}
    random = np.random.default_rng(settings.seed)
    history = _resume(checkpoint, arrays, random) if checkpoint else []
    saved = time.monotonic()

    for epoch in range(len(history) + 1, settings.epochs + 1):
        order = random.permutation(len(train.owners))
        loss = nce_epoch(
            table,
            squares,
            train,
            order,
            log_noise,
            settings.noise_samples,
            settings.learning_rate,
            random,
        )
        row = {
            "epoch": epoch,
            "train_loss": loss / len(tokens),
            "val_loss": model.cross_entropy(*val),
        }
        log.info("Epoch %(epoch)d: NCE loss %(train_loss).4f, on validation %(val_loss).4f", row)
        if all(row["val_loss"] < earlier["val_loss"] for earlier in history):
            best[:] = table.weights
        history.append(row)
        if checkpoint and time.monotonic() - saved >= checkpoint.seconds:
            step, state = epoch * len(order), random.bit_generator.state
            checkpoint.save(Position(step, history=history, generator=state), arrays)
            saved = time.monotonic()
    table.weights[:] = best
    epochs = pd.DataFrame(history)
    return model, epochs.assign(chosen=epochs.index == epochs["val_loss"].idxmin())


def _resume(
    checkpoint: Checkpoint, arrays: dict[str, NDArray[np.float32]], random: np.random.Generator
) -> list[dict[str, float]]:
    """Restore the arrays and the generator from a checkpoint, and return the history so far."""
    if not (stored := checkpoint.load()):
        return []
    position, values = stored
    for name, array in arrays.items():
        array[:] = values[name]
    assert position.generator
    random.bit_generator.state = position.generator
    return position.history


def _successors(captions: Ragged, size: int) -> Ragged:
    previous = np.roll(captions.values, 1).astype(np.int64)
    previous[captions.starts[:-1]] = START
    firsts, seconds = np.divmod(np.unique(previous * size + captions.values), size)
    return Ragged(seconds.astype(np.int32), offsets(np.bincount(firsts, minlength=size)))


@compiled
def nce_epoch(
    table: Table,
    squares: NDArray[np.float32],
    train: Examples,
    order: NDArray[np.int64],
    log_noise: NDArray[np.float64],
    samples: int,
    rate: float,
    random: np.random.Generator,
) -> float:
    """Train for one epoch, and return the summed loss.

    The task is to tell each true word from k noise words, by the logit d(w) = score(w) - log(k
    q(w)).
    """
    captions, tokens = train.captions, train.captions.values
    rows = np.empty((2, table.order + 1), np.int64)
    remaining, log_probs = np.zeros(table.words, np.bool_), np.zeros(table.words, np.float32)
    loss, log_samples = 0.0, math.log(samples)
    for caption in order:
        words = tokens[captions.starts[caption] : captions.starts[caption + 1]]
        left = mark(train.found, train.owners[caption], remaining, log_probs)
        for position, true in enumerate(words):
            used = find_rows(table, words[:position], left == 0, rows)
            for sample in range(samples + 1):
                # A token drawn from the whole corpus is a draw from the unigram distribution.
                word = tokens[int(random.random() * len(tokens))] if sample else true
                in_r, sign = remaining[word], -1.0 if sample else 1.0
                score = word_score(table, rows, used, word, in_r, log_probs[word])
                right = 1 / (1 + math.exp(-sign * (score - log_samples - log_noise[word])))
                loss -= math.log(max(right, 1e-30))
                gradient = sign * (1 - right)
                for template in range(used):
                    _ascend(
                        table.weights, squares, rows[int(in_r), template] + word, gradient, rate
                    )
                if in_r:
                    _ascend(table.weights, squares, ATTRIBUTE, gradient, rate)
                if in_r and table.score_template:
                    _ascend(table.weights, squares, SCORE, gradient * log_probs[word], rate)
            left -= remaining[true]
            remaining[true] = False
    return loss


@compiled
def _ascend(
    weights: NDArray[np.float32],
    squares: NDArray[np.float32],
    slot: int,
    gradient: float,
    rate: float,
) -> None:
    squares[slot] += gradient * gradient
    weights[slot] += rate * gradient / math.sqrt(squares[slot])
