"""Tokenized sentences as flat integer arrays, the form that compiled loops read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SENTENCES_AT_ONCE = 4096  # keeps the temporary strings within the processor's cache


class Ragged(NamedTuple):
    """Rows of unequal length: row i is `values[starts[i] : starts[i + 1]]`."""

    values: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        starts = offsets(np.fromiter(map(len, rows), np.int64, len(rows)))
        return cls(np.fromiter(chain.from_iterable(rows), np.int32, starts[-1]), starts)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def take(self, rows: NDArray[np.integer]) -> "Ragged":
        lengths = self.starts[1:][rows] - self.starts[rows]
        starts = offsets(lengths)
        places = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return Ragged(self.values[places], starts)

    def substitute(self, table: "Ragged") -> "Ragged":
        """Replace each value v by row v of the table."""
        if (table.lengths == 1).all():
            return Ragged(table.values[self.values], self.starts)
        pieces = table.take(self.values)
        return Ragged(pieces.values, pieces.starts[self.starts])


def offsets(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each row starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


class Lexicon:
    """Numbers words in the order in which they first appear, so that no word is ever unknown."""

    def __init__(self) -> None:
        self._ids: defaultdict[str, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._ids)

    def words(self, start: int = 0) -> list[str]:
        return list(islice(self._ids, start, None))

    def ids(self, words: Iterable[str]) -> list[int]:
        return list(map(self._ids.__getitem__, words))

    def encode(self, sentences: Sequence[str]) -> Ragged:
        """Return the sentences' word ids.

        Sentences are split on single spaces, so an empty sentence is one empty word.
        """
        parts = [np.empty(0, np.int32)]
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            words = " ".join(sentences[first : first + _SENTENCES_AT_ONCE]).split(" ")
            parts.append(np.fromiter(map(self._ids.__getitem__, words), np.int32, len(words)))
        spaces = np.array([sentence.count(" ") for sentence in sentences], np.int64)
        return Ragged(np.concatenate(parts), offsets(spaces + 1))


class Splitter:
    """Splits the words of one lexicon into those of another, each word only once."""

    def __init__(self, source: Lexicon, split: Callable[[str], Iterable[str]]) -> None:
        self.lexicon = Lexicon()
        self._source, self._split = source, split
        self._pieces: list[list[int]] = []
        self._table = Ragged.of([])

    def __call__(self, sentences: Ragged) -> Ragged:
        if new := self._source.words(len(self._pieces)):
            self._pieces += [self.lexicon.ids(self._split(word)) for word in new]
            self._table = Ragged.of(self._pieces)
        return sentences.substitute(self._table)
