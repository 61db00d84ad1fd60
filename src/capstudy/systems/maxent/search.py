"""Beam search in which each hypothesis has its own remaining words.

A hypothesis may go on with one of the most frequent words, with a remaining word, or with a word
that followed its last one in training. Scores are not normalised: after NCE they nearly are.
"""

import heapq
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from capstudy.compiled import compiled
from capstudy.features.detector.detections import Detections
from capstudy.systems.maxent.model import MaxEnt, Table, find_rows, mark, sum_rows, word_score
from capstudy.systems.n_best import NBestList, NBestSettings
from capstudy.text.sentences import Ragged
from capstudy.text.vocabulary import END, FIRST_WORD, START


def maxent_lists(
    model: MaxEnt, found: Detections, search: NBestSettings, frequent: int
) -> Iterator[NBestList]:
    """For each image, every hypothesis of the beam at every length, ended there."""
    common = min(FIRST_WORD + frequent, model.table.words)
    for image in range(len(found.starts) - 1):
        shape = search.beam, search.max_length
        yield NBestList(*_search(model.table, model.successors, common, found, image, *shape))


@compiled
def _search(
    table: Table,
    successors: Ragged,
    common: int,
    found: Detections,
    image: int,
    beam: int,
    longest: int,
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Hypotheses are rows of `words`. The beam is those from `first` to `last`; row 0 is empty."""
    words = np.zeros((1 + beam * longest, longest), np.int32)
    totals, ended = np.zeros((2, len(words)))
    rows = np.empty((2, table.order + 1), np.int64)
    scores, log_probs = np.zeros((2, table.words), np.float32)
    remaining = np.zeros(table.words, np.bool_)
    mark(found, image, remaining, log_probs)
    detected = found.words[found.starts[image] : found.starts[image + 1]]

    first, last = 0, 1
    for length in range(longest + 1):
        # A heap of the best continuations so far: score, parent and word.
        best = [(-np.inf, 0, np.int64(0))] * beam
        for parent in range(first, last):
            history, total, left = words[parent, :length], totals[parent], len(detected)
            for word in detected:
                remaining[word] = True
            for word in history:
                left -= remaining[word]
                remaining[word] = False
            used = find_rows(table, history, left == 0, rows)
            ended[parent] = total + word_score(table, rows, used, END, False, 0.0)
            if length == longest:
                continue

            for word in detected:
                if remaining[word]:
                    score = total + word_score(table, rows, used, word, True, log_probs[word])
                    if score > best[0][0]:
                        heapq.heapreplace(best, (score, parent, np.int64(word)))
            previous = history[-1] if length else START
            rare = successors.values[successors.starts[previous] : successors.starts[previous + 1]]
            rare = rare[np.searchsorted(rare, common) :]
            sum_rows(table, rows, used, scores[:common])
            _sum_at(table, rows, used, rare, scores[common:])
            floor = best[0][0] - total
            for place in range(FIRST_WORD, common + len(rare)):
                if scores[place] > floor:
                    word = place if place < common else rare[place - common]
                    if not remaining[word]:
                        heapq.heapreplace(best, (total + scores[place], parent, np.int64(word)))
                        floor = best[0][0] - total

        first = last
        for total, parent, word in sorted(best, reverse=True):
            if total > -np.inf:
                words[last], totals[last] = words[parent], total
                words[last, length] = word
                last += 1
    return words[1:last], ended[1:last]


@compiled
def _sum_at(
    table: Table,
    rows: NDArray[np.int64],
    used: int,
    words: NDArray[np.int32],
    scores: NDArray[np.float32],
) -> None:
    """`sum_rows`, for these words only."""
    scores[: len(words)] = 0
    for template in range(used):
        row = table.weights[rows[0, template] :]
        for place in range(len(words)):
            # An unsigned index spares the check for counting from the end.
            scores[place] += row[np.uint32(words[place])]
