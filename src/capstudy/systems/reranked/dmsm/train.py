"""Training the DMSM to tell an image's caption from other images' captions."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from capstudy.data.stored import SplitCaptions
from capstudy.systems.reranked.dmsm.model import Dmsm, ModelConfig
from capstudy.systems.reranked.dmsm.trigrams import Spelled, Text, all_trigrams
from capstudy.systems.reranked.settings import DmsmSettings
from capstudy.training.checkpoint import Checkpoint
from capstudy.training.loop import Rows, Task, fit

# Image vectors, their captions, and the number of each pair's image.
Batch = tuple[Tensor, Text, Tensor]


class Pairs(NamedTuple):
    captions: SplitCaptions
    vectors: NDArray[Any]


def contrastive_loss(
    cosines: Tensor, owners: Tensor, keys: Tensor, settings: DmsmSettings
) -> Tensor:
    """-log softmax of gamma times the cosine, over a pair's own caption and its negatives.

    `cosines` is (images, captions), with the pairs on its diagonal. An image's negatives are the
    other images' captions that have the highest of the random `keys`.
    """
    same_image = owners[:, None] == owners
    drawn = keys.masked_fill(same_image, -1).topk(min(settings.negatives, len(owners))).indices
    negatives = cosines.masked_fill(same_image, -torch.inf).gather(1, drawn)
    logits = settings.gamma * torch.cat([cosines.diagonal()[:, None], negatives], dim=1)
    return -logits.log_softmax(1)[:, 0].mean()


class _Ready:
    """Pairs, with their image vectors on the device."""

    def __init__(self, pairs: Pairs, known: dict[str, int], device: torch.device) -> None:
        self.owners, self.spelled = pairs.captions.owners, Spelled(pairs.captions.tokens, known)
        self.vectors = torch.from_numpy(pairs.vectors).to(device)

    def batch(self, rows: Rows) -> Batch:
        device = self.vectors.device
        owners = torch.from_numpy(self.owners[rows]).to(device, non_blocking=True)
        return self.vectors[owners].float(), self.spelled.batch(rows, device), owners


class Matching(Task[Batch]):
    model: Dmsm

    def __init__(self, model: Dmsm, train: Pairs, val: Pairs, device: torch.device) -> None:
        self.model, self.settings = model, model.config.settings
        self.train, self.val = (_Ready(pairs, model.known, device) for pairs in (train, val))
        self.examples = len(train.captions.tokens)

    def load(self, batches: Sequence[Rows]) -> Iterable[Batch]:
        return map(self.train.batch, batches)

    def loss(self, batch: Batch, keys: Tensor | None = None) -> Tensor:
        vectors, text, owners = batch
        images, captions = self.model.embed_images(vectors), self.model.embed_text(text)
        with torch.autocast(images.device.type, enabled=False):
            cosines = images @ captions.T
        keys = torch.rand_like(cosines) if keys is None else keys
        return contrastive_loss(cosines, owners, keys, self.settings)

    def validation_loss(self) -> float:
        """Compute the validation loss, with the same batches and negatives in every epoch."""
        random = np.random.default_rng(0)
        order = random.permutation(len(self.val.owners))
        losses = []
        for rows in np.array_split(order, -(-len(order) // self.settings.training.batch_size)):
            keys = torch.from_numpy(random.random((len(rows), len(rows)), np.float32))
            losses.append(self.loss(self.val.batch(rows), keys.to(self.model.device)))
        return torch.stack(losses).mean().item()


def train_dmsm(
    settings: DmsmSettings,
    train: Pairs,
    val: Pairs,
    device: torch.device,
    checkpoint: Checkpoint | None = None,
) -> tuple[Dmsm, pd.DataFrame]:
    torch.manual_seed(settings.seed)
    trigrams = all_trigrams(train.captions.tokens)
    model = Dmsm(
        ModelConfig(settings=settings, image_size=train.vectors.shape[1], trigrams=trigrams)
    )
    model.standardise.measure(train.vectors)
    task = Matching(model, train, val, device)
    return model, fit(task, settings.training, settings.seed, device, checkpoint)
