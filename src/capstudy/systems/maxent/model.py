"""The model's features, and its exactly normalised probabilities.

With R the detected words that the sentence has not yet used, the score of a next word w sums:

    Attribute   one weight, if w is in R
    Score       one weight times the detector's log-probability of w, if w is in R
    N-gram+     a weight for each n-gram that ends in w, if w is in R
    N-gram-     another for each, if w is not in R
    End         a weight for w, if R is empty

All weights lie in one array. A context's weights form a row that the next word's id indexes, so a
history is hashed once and not once for each word. Rows of longer contexts overlap at random.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from capstudy.features.detector.detections import Detections
from capstudy.metrics.compiled import compiled
from capstudy.store.arrays import read_tensors, write_tensors
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record
from capstudy.systems.maxent.settings import MaxEntTraining
from capstudy.text.sentences import Ragged
from capstudy.text.vocabulary import START, Vocabulary

MAXENT = Format("maxent", 1)
# The weights begin with the Attribute and Score weights. From FIRST_ROW come three rows that are
# not hashed (unigram-, unigram+ and End), and then the hash table.
ATTRIBUTE, SCORE, FIRST_ROW = range(3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Table(NamedTuple):
    """The weights, and what compiled code needs to find its way in them."""

    weights: NDArray[np.float32]
    words: int
    order: int
    hash_bits: int
    score_template: bool

    @classmethod
    def zeros(cls, words: int, settings: MaxEntTraining) -> "Table":
        weights = np.zeros(FIRST_ROW + 4 * words + 2**settings.hash_bits, np.float32)
        return cls(weights, words, settings.order, settings.hash_bits, settings.score_template)


@dataclass(frozen=True)
class MaxEnt:
    """A trained D-ME. `successors` lists the words that directly followed each word in training."""

    settings: MaxEntTraining
    vocabulary: Vocabulary
    table: Table
    successors: Ragged

    def cross_entropy(self, captions: Ragged, owners: NDArray[np.intp], found: Detections) -> float:
        """Compute the cross-entropy in nats a token, counting tokens as the neural models do.

        Each of `captions` must end with the end token.
        """
        return self.surprisals(captions, owners, found).sum() / len(captions.values)

    def surprisals(
        self, captions: Ragged, owners: NDArray[np.intp], found: Detections
    ) -> NDArray[np.float64]:
        """Compute each caption's negative log-probability, in nats."""
        return -log_likelihoods(self.table, captions, owners, found)

    def save(self, path: StrPath) -> None:
        description = {"settings": self.settings.plain(), "words": self.vocabulary.words}
        write_record(Path(path).with_suffix(".json"), description, MAXENT)
        arrays = {"weights": self.table.weights, **self.successors._asdict()}
        write_tensors(path, arrays, MAXENT.stamp, save_file)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        description = read_record(Path(path).with_suffix(".json"), MAXENT)
        settings = MaxEntTraining(**description["settings"])
        vocabulary = Vocabulary(description["words"])
        arrays, _ = read_tensors(path, load_file)
        table = Table.zeros(len(vocabulary), settings)._replace(weights=arrays.pop("weights"))
        return cls(settings, vocabulary, table, Ragged(**arrays))


@compiled
def find_rows(
    table: Table, history: NDArray[np.int32], exhausted: bool, rows: NDArray[np.int64]
) -> int:
    """Fill `rows` (2, order + 1) with the start of each template's row of weights.

    `rows[0]` is for a word outside R, and `rows[1]` for a word in R. Returns how many templates are
    in use. The End template comes last, and is in use only if R is `exhausted`.
    """
    rows[0, 0], rows[1, 0] = FIRST_ROW, FIRST_ROW + table.words
    rows[:, table.order] = FIRST_ROW + 2 * table.words
    context = np.uint64(1)
    for back in range(1, table.order):
        context = _mixed(context, history[-back] if back <= len(history) else START)
        for in_r in range(2):
            slot = _mixed(context, in_r) >> np.uint64(64 - table.hash_bits)
            rows[in_r, back] = FIRST_ROW + 3 * table.words + np.int64(slot)
    return table.order + exhausted


@compiled
def _mixed(state: np.uint64, value: int) -> np.uint64:
    state = (state + np.uint64(value)) * _MULTIPLIER
    return (state ^ (state >> np.uint64(29))) * _MULTIPLIER


@compiled
def word_score(
    table: Table, rows: NDArray[np.int64], used: int, word: int, in_r: bool, log_prob: float
) -> float:
    """Sum the weights that apply to a next word.

    `log_prob` is the detector's log-probability of the word, and counts only for a word in R.
    """
    score = 0.0
    for template in range(used):
        score += table.weights[rows[int(in_r), template] + word]
    if in_r:
        score += table.weights[ATTRIBUTE] + table.weights[SCORE] * log_prob
    return score


@compiled
def sum_rows(table: Table, rows: NDArray[np.int64], used: int, scores: NDArray[np.float32]) -> None:
    """Fill `scores` for the first `len(scores)` words, as if none of them were in R."""
    scores[:] = 0
    for template in range(used):
        row = table.weights[rows[0, template] :]
        for word in range(len(scores)):
            scores[word] += row[word]


@compiled
def mark(
    found: Detections, image: int, remaining: NDArray[np.bool_], log_probs: NDArray[np.float32]
) -> int:
    """Set R (`remaining`) to the image's detected words, and return their number."""
    remaining[:] = False
    for entry in range(found.starts[image], found.starts[image + 1]):
        remaining[found.words[entry]] = True
        log_probs[found.words[entry]] = found.log_probs[entry]
    return found.starts[image + 1] - found.starts[image]


@compiled
def log_likelihoods(
    table: Table, captions: Ragged, owners: NDArray[np.intp], found: Detections
) -> NDArray[np.float64]:
    """Compute each caption's exactly normalised log-probability.

    The softmax runs over the whole vocabulary, the unknown word and the end token.
    """
    rows = np.empty((2, table.order + 1), np.int64)
    scores, log_probs = np.zeros((2, table.words), np.float32)
    remaining = np.zeros(table.words, np.bool_)
    totals = np.zeros(len(owners))
    for caption, image in enumerate(owners):
        words = captions.values[captions.starts[caption] : captions.starts[caption + 1]]
        left = mark(found, image, remaining, log_probs)
        for position, word in enumerate(words):
            used = find_rows(table, words[:position], left == 0, rows)
            sum_rows(table, rows, used, scores)
            for other in found.words[found.starts[image] : found.starts[image + 1]]:
                if remaining[other]:
                    scores[other] = word_score(table, rows, used, other, True, log_probs[other])
            largest, partition = scores[START + 1 :].max(), 0.0
            for score in scores[START + 1 :]:
                partition += np.exp(score - largest)
            totals[caption] += scores[word] - largest - np.log(partition)
            left -= remaining[word]
            remaining[word] = False
    return totals
