"""The words that a caption may be asked to cover: an image's detections, less the closed class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from capstudy.features.detector.labels import FUNCTION_WORDS
from capstudy.text.sentences import offsets
from capstudy.text.vocabulary import Vocabulary

CLOSED_CLASS = FUNCTION_WORDS - {"two"} | {"that", "it"}
_SMALLEST_PROBABILITY = 1e-12


class Detections(NamedTuple):
    """Each image's detected words, as vocabulary ids, with their log probabilities.

    Image i has the entries `starts[i] : starts[i + 1]`.
    """

    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    log_probs: NDArray[np.float32]

    def of_image(self, image: int) -> NDArray[np.int32]:
        return self.words[self.starts[image] : self.starts[image + 1]]


def content_detections(
    detected: NDArray[Any],
    probabilities: NDArray[Any],
    attributes: Sequence[str],
    vocabulary: Vocabulary,
    function_words: frozenset[str] = FUNCTION_WORDS,
) -> Detections:
    """Return the detected words that are in the vocabulary and not in the closed class.

    `detected` and `probabilities` are both (images, attributes).
    """
    closed = CLOSED_CLASS if function_words == FUNCTION_WORDS else function_words
    ids = np.array([0 if w in closed else vocabulary.ids.get(w, 0) for w in attributes])
    images, columns = np.nonzero((detected > 0) & (ids > 0))
    chances = np.maximum(probabilities[images, columns], _SMALLEST_PROBABILITY)
    return Detections(
        offsets(np.bincount(images, minlength=len(detected))),
        ids[columns].astype(np.int32),
        np.log(chances).astype(np.float32),
    )
