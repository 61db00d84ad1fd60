"""Beam search in which each hypothesis has its own remaining words.

A hypothesis may go on with one of the most frequent words, with a remaining word, or with a word
that followed its last one in training. Scores are not normalised: after NCE they nearly are.

The score of a word that is not remaining depends on the last few words alone, and the same few
recur in many hypotheses and images. So the best words after each such context are cached.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capstudy.features.detector.detections import Detections
from capstudy.metrics.compiled import compiled
from capstudy.systems.maxent.model import MaxEnt, Table, find_rows, mark, sum_rows, word_score
from capstudy.systems.n_best import NBestList, NBestSettings
from capstudy.text.sentences import Ragged
from capstudy.text.vocabulary import END, FIRST_WORD, START

CACHED_CONTEXTS, CACHED_WORDS = 2**18, 12


class _Cache(NamedTuple):
    """The best words after each context. A new context evicts whatever is in its hash's slot."""

    contexts: NDArray[np.int32]  # (slots, order + 2): the last word, then the rows of weights
    words: NDArray[np.int32]  # (slots, CACHED_WORDS), best first
    scores: NDArray[np.float32]  # -inf where the context has fewer words


def maxent_lists(
    model: MaxEnt, found: Detections, search: NBestSettings, frequent: int
) -> Iterator[NBestList]:
    """Yield each image's n-best list: every hypothesis of the beam, ended at every length."""
    table, size = model.table, (CACHED_CONTEXTS, CACHED_WORDS)
    common = min(FIRST_WORD + frequent, table.words)
    contexts = np.zeros((CACHED_CONTEXTS, table.order + 2), np.int32)
    cache = _Cache(contexts, np.zeros(size, np.int32), np.zeros(size, np.float32))
    for image in range(len(found.starts) - 1):
        shape = search.beam, search.max_length
        yield NBestList(*_search(table, model.successors, common, cache, found, image, *shape))


@compiled
def _search(
    table: Table,
    successors: Ragged,
    common: int,
    cache: _Cache,
    found: Detections,
    image: int,
    beam: int,
    longest: int,
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Search one image, and return every hypothesis with the score that it has if ended there.

    Hypotheses are rows of `words`. The beam is the rows from `first` to `last`, and row 0 is the
    empty hypothesis.
    """
    words = np.zeros((1 + beam * longest, longest), np.int32)
    totals, ended = np.zeros((2, len(words)))
    rows, context = np.empty((2, table.order + 1), np.int64), np.empty(table.order + 2, np.int32)
    scores, log_probs = np.zeros((2, table.words), np.float32)
    remaining = np.zeros(table.words, np.bool_)
    mark(found, image, remaining, log_probs)
    detected = found.words[found.starts[image] : found.starts[image + 1]]

    def read(history: NDArray[np.int32]) -> int:
        """Set `remaining`, `rows` and `context` for a hypothesis; return how many rows it uses."""
        left = len(detected)
        for word in detected:
            remaining[word] = True
        for word in history:
            left -= remaining[word]
            remaining[word] = False
        used = find_rows(table, history, left == 0, rows)
        context[0] = history[-1] if len(history) else START
        for template in range(table.order + 1):
            context[1 + template] = rows[0, template] if template < used else 0
        return used

    def score_all(used: int) -> NDArray[np.int32]:
        """Fill `scores` for the common words and then the rare successors; return the latter."""
        rare = successors.values[successors.starts[context[0]] : successors.starts[context[0] + 1]]
        rare = rare[np.searchsorted(rare, common) :]
        sum_rows(table, rows, used, scores[:common])
        _sum_at(table, rows, used, rare, scores[common:])
        return rare

    first, last = 0, 1
    for length in range(longest + 1):
        # A heap of the best continuations so far: score, parent and word.
        best = [(-np.inf, 0, np.int64(0))] * beam
        # The parents whose cached words were all good enough for the heap, so that their uncached
        # words must be tried too. Each comes with its last cached score and word.
        unfinished = []
        for parent in range(first, last):
            used, total = read(words[parent, :length]), totals[parent]
            ended[parent] = total + word_score(table, rows, used, END, False, 0.0)
            if length == longest:
                continue
            for word in detected:
                if remaining[word]:
                    score = total + word_score(table, rows, used, word, True, log_probs[word])
                    if score > best[0][0]:
                        heapq.heapreplace(best, (score, parent, np.int64(word)))
            slot, is_known = _take_slot(cache.contexts, context)
            if not is_known:
                _keep_best(scores, common, score_all(used), cache.words[slot], cache.scores[slot])
            for rank in range(cache.words.shape[1]):
                word, cached_score = cache.words[slot, rank], cache.scores[slot, rank]
                if total + cached_score <= best[0][0]:
                    break
                if not remaining[word]:
                    heapq.heapreplace(best, (total + cached_score, parent, np.int64(word)))
            else:
                unfinished.append((parent, cached_score, word))

        for parent, worst, worst_word in unfinished:
            total = totals[parent]
            if total + worst <= best[0][0]:
                continue
            rare = score_all(read(words[parent, :length]))
            for place in range(FIRST_WORD, common + len(rare)):
                if total + scores[place] > best[0][0]:
                    word = place if place < common else rare[place - common]
                    if (-scores[place], word) > (-worst, worst_word) and not remaining[word]:
                        heapq.heapreplace(best, (total + scores[place], parent, np.int64(word)))

        # The heap gives its worst first, so the new beam is filled from its end.
        while best and best[0][0] == -np.inf:
            heapq.heappop(best)
        first, last = last, last + len(best)
        for row in range(last - 1, first - 1, -1):
            totals[row], parent, words[row, length] = heapq.heappop(best)
            for position in range(length):
                words[row, position] = words[parent, position]
    return words[1:last], ended[1:last]


@compiled
def _take_slot(contexts: NDArray[np.int32], context: NDArray[np.int32]) -> tuple[int, bool]:
    """Store a context in its slot. Return the slot, and whether the context was there already."""
    slot, is_known = 0, True
    for value in context:
        slot = (31 * slot + value) & 0xFFFFFFFF
    slot %= len(contexts)
    for column, value in enumerate(context):
        is_known &= contexts[slot, column] == value
        contexts[slot, column] = value
    return slot, is_known


@compiled
def _keep_best(
    scores: NDArray[np.float32],
    common: int,
    rare: NDArray[np.int32],
    words: NDArray[np.int32],
    kept: NDArray[np.float32],
) -> None:
    """Fill `words` with the best words, and `kept` with their scores. The lower id wins a tie."""
    kept[:] = -np.inf
    floor = kept[-1]
    for place in range(FIRST_WORD, common + len(rare)):
        score = scores[np.uint32(place)]
        if score > floor:
            rank = len(kept) - 1
            while rank and kept[rank - 1] < score:
                words[rank], kept[rank] = words[rank - 1], kept[rank - 1]
                rank -= 1
            words[rank] = place if place < common else rare[place - common]
            kept[rank] = score
            floor = kept[-1]


@compiled
def _sum_at(
    table: Table,
    rows: NDArray[np.int64],
    used: int,
    words: NDArray[np.int32],
    scores: NDArray[np.float32],
) -> None:
    """Fill `scores` as `sum_rows` does, but for these words only."""
    scores[: len(words)] = 0
    for template in range(used):
        row = table.weights[rows[0, template] :]
        for place in range(len(words)):
            # With an unsigned index, numba skips its check for a negative index.
            scores[place] += row[np.uint32(words[place])]
