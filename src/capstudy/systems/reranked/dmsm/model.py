"""The two towers. A caption's score for an image is the cosine of their outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from torch import Tensor, nn

from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.systems.reranked.dmsm.trigrams import Spelled, Text
from capstudy.systems.reranked.settings import DmsmSettings
from capstudy.training.layers import Dropout
from capstudy.training.standardise import Standardise
from capstudy.training.weights import load_weights, read_description, save_model

DMSM = Format("dmsm", 1)
_WINDOW = 3
_CAPTIONS = {"cpu": 128, "cuda": 8192}


class ModelConfig(BaseModel, frozen=True):
    """All that it takes to rebuild a DMSM around its weights."""

    settings: DmsmSettings
    image_size: int
    trigrams: list[str]


class Dmsm(nn.Module):
    """The DMSM's image tower and text tower.

    The image tower is a stack of tanh layers. The text tower is a convolution over three words'
    trigram counts, then the maximum over positions, and then one more layer.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config, settings = config, config.settings
        self.known = {trigram: index for index, trigram in enumerate(config.trigrams)}
        width = settings.width
        self.standardise = Standardise(config.image_size)
        self.image_tower = nn.Sequential()
        for size in [config.image_size, *[width] * (settings.image_layers - 1)]:
            self.image_tower.extend([Dropout(settings.dropout), nn.Linear(size, width), nn.Tanh()])
        # The convolution is linear, so a word's contribution at each place of the window is a sum
        # over the word's trigrams.
        self.convolution = nn.EmbeddingBag(len(self.known), _WINDOW * width, mode="sum")
        nn.init.normal_(self.convolution.weight, std=0.02)
        self.bias = nn.Parameter(torch.zeros(width))
        self.text_tower = nn.Sequential(
            nn.Tanh(), Dropout(settings.dropout), nn.Linear(width, width), nn.Tanh()
        )

    @property
    def device(self) -> torch.device:
        return self.bias.device

    def embed_images(self, vectors: Tensor) -> Tensor:
        """Embed image vectors as unit vectors (images, width)."""
        return nn.functional.normalize(self.image_tower(self.standardise(vectors)).float())

    def embed_text(self, text: Text) -> Tensor:
        """Embed captions as unit vectors (captions, width).

        tanh is increasing, so applying it after the maximum gives the same result as before.
        """
        left, middle, right = self.convolution(text.trigrams, text.offsets).chunk(_WINDOW, dim=1)
        # Keep any window that is centred on padding from being the maximum.
        middle = middle.index_fill(0, text.offsets[:1], -torch.inf)
        embed, words = nn.functional.embedding, text.words
        windows = (
            embed(words[:, :-2], left) + embed(words[:, 1:-1], middle) + embed(words[:, 2:], right)
        )
        return nn.functional.normalize(self.text_tower(windows.max(1).values + self.bias).float())

    @torch.inference_mode()
    def embed_all(self, captions: Sequence[str], vectors: NDArray[Any]) -> tuple[Tensor, Tensor]:
        spelled, rows = Spelled(captions, self.known), np.arange(len(captions))
        batches = np.split(rows, rows[:: _CAPTIONS[self.device.type]][1:])
        text = torch.cat([self.embed_text(spelled.batch(batch, self.device)) for batch in batches])
        return text, self.embed_images(torch.from_numpy(vectors).to(self.device).float())

    def similarity(
        self, vectors: NDArray[Any], captions: Sequence[str], images: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """The cosine of each caption with its image, which is a row of `vectors`."""
        rows, owners = np.unique(images, return_inverse=True)
        text, pictures = self.embed_all(captions, vectors[rows])
        return (text @ pictures.T).cpu().numpy()[np.arange(len(captions)), owners]

    def save(self, path: StrPath) -> None:
        save_model(path, self, self.config.model_dump(mode="json"), DMSM)


def load_dmsm(path: StrPath) -> Dmsm:
    model = Dmsm(ModelConfig(**read_description(path, DMSM)))
    load_weights(path, model)
    return model
