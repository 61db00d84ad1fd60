"""Tokenized references, and the base class of the COCO toolkit's metrics, which share them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from capstudy.data.image import Image
from capstudy.metrics.metric import Floats, Indices, Metric
from capstudy.metrics.ngrams import NGrams, count_ngrams
from capstudy.store.atomic import StrPath
from capstudy.text.sentences import Lexicon, Ragged, Splitter, offsets
from capstudy.text.tokenizer import tokenize_all

CaptionsByImage: TypeAlias = Sequence[Sequence[str]]


class References:
    """Each image's tokenized references, encoded once so that several metrics can share them."""

    def __init__(self, groups: CaptionsByImage) -> None:
        if any(isinstance(group, str) or not len(group) for group in groups):
            raise ValueError("Each image needs a list of one or more references.")
        self.texts, self.lexicon = groups, Lexicon()
        self.tokens = self.lexicon.encode(list(chain.from_iterable(groups)))
        # Image i has the sentences from groups[i] to groups[i + 1].
        self.groups = offsets(np.array([len(group) for group in groups], np.int64))
        # The official BLEU and CIDEr split on any white space, ROUGE-L on the plain space only.
        self._words = Splitter(self.lexicon, str.split)

    @cached_property
    def ngrams(self) -> NGrams:
        return count_ngrams(self._words(self.tokens))

    def words(self, sentences: Sequence[str]) -> Ragged:
        """Split other sentences into words, and number the words as `ngrams` does."""
        return self._words(self.lexicon.encode(sentences))

    def rows(self, hypotheses: Sequence[str], images: Indices | None) -> NDArray[np.int64]:
        """Return the index of each hypothesis's image.

        The indices are checked here, because the compiled loops do not check bounds.
        """
        count = len(self.texts)
        rows = np.arange(count) if images is None else np.array(images, np.int64)
        if rows.shape != (len(hypotheses),):
            raise ValueError(f"{len(hypotheses)} hypotheses were given for {rows.size} images.")
        if len(rows) and not 0 <= rows.min() <= rows.max() < count:
            raise ValueError(f"Image indices must be from 0 to {count - 1}.")
        return rows


class Options(NamedTuple):
    """The arguments of `Scorer` that some metrics use. The corpus is tokenized."""

    corpus: CaptionsByImage | None = None
    threads: int = 1
    java: StrPath | None = None
    corenlp: StrPath | None = None


class TokenMetric(Metric):
    """A metric that prepares tokenized references once, and then scores any hypotheses."""

    def __init__(
        self, references: CaptionsByImage | References, options: Options | None = None
    ) -> None:
        if not isinstance(references, References):
            references = References(references)
        self.references, self.options = references, options or Options()
        self.prepare()

    def prepare(self) -> None:
        """Do the work that depends on the references alone."""

    def token_statistics(self, hypotheses: Sequence[str], images: Indices | None = None) -> Floats:
        """Compute the statistics of tokenized hypotheses: (hypotheses, width).

        `images[i]` indexes the references of hypothesis i. By default there is one hypothesis for
        each image, in order.
        """
        raise NotImplementedError

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        references = [tokenize_all(image.references) for image in images]
        return type(self)(references, self.options).token_statistics(tokenize_all(captions))

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        """Turn summed statistics into scores.

        This needs no references, so stored statistics can be scored with the class alone.
        """
        return dict.fromkeys(cls.keys, 100 * totals[..., 0] / totals[..., 1])
