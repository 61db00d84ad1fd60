"""A split's captions and features as tensors, cut into batches of like length."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from capstudy.data.stored import SplitCaptions
from capstudy.systems.neural.decoder import Decoder, Inputs, log_likelihoods
from capstudy.text.vocabulary import PAD, Vocabulary
from capstudy.training.device import Device, fits_on, send
from capstudy.training.loop import Rows

# Each input of a network, a row an image.
Features = Mapping[str, NDArray[Any]]


def as_inputs(features: Features, images: slice | Rows, device: Device) -> Inputs:
    return {
        kind: torch.from_numpy(rows[images]).to(device).float() for kind, rows in features.items()
    }


class Corpus:
    """A split's captions and features, kept on the device so a step copies only row numbers.

    Features that a GPU has no room for stay on the host.
    """

    def __init__(
        self,
        captions: SplitCaptions,
        features: Features,
        vocabulary: Vocabulary,
        device: torch.device,
    ) -> None:
        self.image_ids = captions.image_ids
        self.references = captions.by_image(captions.tokens)
        self.arrays = features
        self.encoded = vocabulary.encode_all(captions.tokens)
        self.lengths = (self.encoded != PAD).sum(1)
        self.words = torch.from_numpy(self.encoded).to(device)
        self.owners = torch.from_numpy(captions.owners).to(device)
        fits = fits_on(device, sum(rows.nbytes for rows in features.values()))
        self._place = device if fits else torch.device("cpu")
        self.features = {
            kind: torch.from_numpy(rows).to(self._place) for kind, rows in features.items()
        }

    def __len__(self) -> int:
        return len(self.lengths)

    def buckets(self, batch_size: int, order: Rows) -> list[Rows]:
        """Group the captions into batches of nearly equal lengths, so that little is padding.

        `order` breaks the ties between captions of one length.
        """
        by_length = order[np.argsort(self.lengths[order], kind="stable")]
        return np.array_split(by_length, math.ceil(len(self) / batch_size))

    def inputs(self, images: Tensor) -> Inputs:
        rows, device = images.to(self._place), self.words.device
        return {kind: send(values[rows], device).float() for kind, values in self.features.items()}

    def batch(self, rows: Rows) -> tuple[Inputs, Tensor]:
        index = torch.from_numpy(rows).to(self.words.device, non_blocking=True)
        return self.inputs(self.owners[index]), self.words[index, : self.lengths[rows].max()].long()


def cross_entropy(decoder: Decoder, corpus: Corpus) -> float:
    """Compute the cross-entropy in nats a token. Its exponential is the perplexity.

    Every caption counts, whole. The end token is a token, and so is each unknown word.
    """
    return surprisals(decoder, corpus).sum() / corpus.lengths.sum()


@torch.no_grad()
def surprisals(decoder: Decoder, corpus: Corpus, batch_size: int = 256) -> NDArray[np.float64]:
    """Compute each caption's negative log-probability, in nats."""
    totals = torch.zeros(len(corpus), dtype=torch.float64, device=corpus.words.device)
    for rows in corpus.buckets(batch_size, np.arange(len(corpus))):
        inputs, captions = corpus.batch(rows)
        logits = decoder.teacher_forcing(decoder.encode(inputs), captions)
        totals[rows] = -log_likelihoods(logits, captions).double()
    return totals.cpu().numpy()
