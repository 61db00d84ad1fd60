"""Training a neural captioner by maximum likelihood."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from capstudy.systems.neural.corpus import Corpus, cross_entropy
from capstudy.systems.neural.decoder import Decoder, Inputs
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.plugins import Plugin
from capstudy.training.checkpoint import Checkpoint
from capstudy.training.loop import Rows, Task, fit


class Likelihood(Task[tuple[Inputs, Tensor]]):
    model: Decoder

    def __init__(self, model: Decoder, train: Corpus, val: Corpus, label_smoothing: float) -> None:
        self.model, self.train, self.val = model, train, val
        self.examples = len(train)
        self.label_smoothing = label_smoothing
        self.mean_length = float(train.lengths.mean())

    def batches(self, batch_size: int, random: np.random.Generator) -> list[Rows]:
        buckets = self.train.buckets(batch_size, random.permutation(self.examples))
        return [buckets[index] for index in random.permutation(len(buckets))]

    def load(self, batches: Sequence[Rows]) -> Iterable[tuple[Inputs, Tensor]]:
        return map(self.train.batch, batches)

    def loss(self, batch: tuple[Inputs, Tensor]) -> Tensor:
        # Dividing by the batch's own length would weigh the words of short captions more.
        inputs, captions = batch
        total = self.model.loss(inputs, captions, self.label_smoothing)
        return total / (len(captions) * self.mean_length)

    def validation_loss(self) -> float:
        return cross_entropy(self.model, self.val)


def train_captioner(
    config: ModelConfig,
    train: Corpus,
    val: Corpus,
    seed: int,
    checkpoint: Checkpoint | None = None,
    plugin: Plugin | None = None,
) -> tuple[Decoder, pd.DataFrame]:
    """Train a captioner.

    Returns the model at its epoch of lowest validation perplexity, and the history.
    """
    torch.manual_seed(seed)
    model = config.build(plugin)
    model.adapt(train.arrays, train.encoded)
    task = Likelihood(model, train, val, config.network.label_smoothing)
    return model, fit(task, config.network.training, seed, train.words.device, checkpoint)
