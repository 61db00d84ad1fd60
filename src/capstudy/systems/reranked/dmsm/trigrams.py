"""Captions as letter trigrams, so that a word that was never seen still has a form."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from capstudy.text.sentences import Lexicon, Ragged


def trigrams(word: str) -> list[str]:
    """`dog` gives `#do`, `dog` and `og#`."""
    marked = f"#{word}#"
    return [marked[start : start + 3] for start in range(len(word))]


def all_trigrams(captions: Iterable[str]) -> list[str]:
    words = {word for caption in captions for word in caption.split()}
    return sorted({trigram for word in words for trigram in trigrams(word)})


class Text(NamedTuple):
    """A batch of captions. Its distinct word w has the `trigrams` from `offsets[w]` on.

    `words` is (captions, longest + 2). Word 0 has no trigrams: it pads, and stands at both ends.
    """

    trigrams: Tensor
    offsets: Tensor
    words: Tensor


class Spelled:
    """Tokenized captions, ready to be cut into batches. Trigrams not among `known` are dropped."""

    def __init__(self, captions: Sequence[str], known: dict[str, int]) -> None:
        lexicon = Lexicon()
        lexicon.ids([" "])
        self.captions = lexicon.encode(captions)
        self.spellings = Ragged.of(
            [[known[part] for part in trigrams(word) if part in known] for word in lexicon.words()]
        )

    def batch(self, rows: np.ndarray, device: torch.device) -> Text:
        captions = self.captions.take(rows)
        words = np.zeros((len(rows), captions.lengths.max() + 2), np.int64)
        words[:, 1:][np.arange(words.shape[1] - 1) < captions.lengths[:, None]] = captions.values
        distinct, local = np.unique(words, return_inverse=True)
        spellings = self.spellings.take(distinct)
        arrays = (
            spellings.values.astype(np.int64),
            spellings.starts[:-1],
            local.reshape(words.shape),
        )
        return Text(*(torch.from_numpy(array).to(device, non_blocking=True) for array in arrays))
