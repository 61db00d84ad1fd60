"""A decoder's log-probability of given captions.

An image's candidates come from one beam, so most of their words lie on shared prefixes. Each
distinct prefix is read once.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from capstudy.systems.neural.corpus import Features, as_inputs
from capstudy.systems.neural.decoder import Decoder, Inputs, reorder
from capstudy.text.vocabulary import END, Vocabulary
from capstudy.training.device import Device, full_float32

# Images in a batch. Each is padded to the same number of prefixes, which pays only on a GPU.
_IMAGES = {"cpu": 1, "cuda": 32}


def caption_log_probs(
    decoder: Decoder,
    vocabulary: Vocabulary,
    features: Features,
    captions: Sequence[str],
    images: NDArray[np.intp],
    device: Device,
) -> NDArray[np.float32]:
    """Compute each tokenized caption's log-probability, given its image.

    `images` gives each caption's row of `features`, and must be in rising order.
    """
    decoder.to(device).eval()
    words = vocabulary.encode_all(captions)
    rows, owners = np.unique(images, return_inverse=True)
    totals, size = np.empty(len(words), np.float32), _IMAGES[torch.device(device).type]
    for first in range(0, len(rows), size):
        batch = slice(*np.searchsorted(owners, [first, first + size]))
        inputs = as_inputs(features, rows[first : first + size], device)
        totals[batch] = _walk_prefixes(decoder, inputs, words[batch], owners[batch] - first)
    return totals


@torch.inference_mode()
@full_float32()
def _walk_prefixes(
    decoder: Decoder, inputs: Inputs, words: NDArray[np.int32], owners: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Sum each caption's log-probabilities word by word, reading each distinct prefix once.

    For each `active` caption, `slots` says which of its image's hypotheses holds its prefix.
    """
    context = decoder.encode(inputs)
    log_probs, state = decoder.start(context)
    images, _, size = log_probs.shape
    totals = log_probs.new_zeros(len(words))
    active, slots = np.arange(len(words)), np.zeros(len(words), np.int64)
    for column in words.T:
        places = np.stack([active, owners[active], slots, column[active]])
        captions, *where = torch.from_numpy(places).to(totals.device)
        totals[captions] += log_probs[tuple(where)]
        active, *edges = places[:, column[active] != END]
        if not len(active):
            break
        shape = images, log_probs.shape[1], size
        distinct, prefixes = np.unique(np.ravel_multi_index(edges, shape), return_inverse=True)
        owner, parent, word = np.unravel_index(distinct, shape)
        slot = np.arange(len(distinct)) - np.searchsorted(owner, owner)
        grid = np.zeros((2, images, slot.max() + 1), np.int64)
        grid[:, owner, slot] = parent, word
        parents, read = torch.from_numpy(grid).to(totals.device)
        log_probs, state = decoder.step(context, reorder(state, parents), read)
        slots = slot[prefixes]
    return totals.cpu().numpy()
