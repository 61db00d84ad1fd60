"""How well each metric agrees with people: Flickr8k's expert ratings (Hodosh et al. 2013)."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import kendalltau

from capstudy.data.ids import match_ids
from capstudy.data.ratings import EXPERT_RATINGS
from capstudy.data.readers.captions import read_caption_columns
from capstudy.data.readers.decoding import decode, read_bytes
from capstudy.errors import InputError
from capstudy.metrics.catalogue import DEFAULT_METRICS
from capstudy.metrics.resampling import RESAMPLES, interval
from capstudy.metrics.scoring import Scorer
from capstudy.store.atomic import StrPath

_RATED_LINE = re.compile(r"([^\s,;|]+)[\s,;|]+([^\s,;|]+)#(\d{1,9})((?:[\s,;|]+[1-4])+)[\s,;|]*")


class RatedPair(NamedTuple):
    """A caption, the references of the image with which it was shown, and its ratings."""

    caption: str
    references: Sequence[str]
    ratings: Sequence[float]


class Agreement(NamedTuple):
    tau_c: dict[str, float]  # times 100; a score that is the same for every pair is left out
    intervals: dict[str, tuple[float, float]]  # 95%, from resampling the rated images
    pairs: int
    ratings: int
    left_out: int  # pairs whose caption is one of the references


def read_rated_pairs(ratings: StrPath, captions: StrPath) -> list[RatedPair]:
    """Read lines of an image, a caption's name (`image#n`: its image's nth, from 0) and ratings."""
    found = read_caption_columns(captions)
    references: dict[str, list[str]] = {}
    for image, caption in zip(found["image_id"], found["caption"], strict=True):
        references.setdefault(image, []).append(caption)

    path, rows = Path(ratings), {}
    for number, line in enumerate(decode(read_bytes(path), path).split("\n"), 1):
        if match := _RATED_LINE.fullmatch(line.replace('"', "").strip()):
            rows[number] = match.groups()
        elif line.strip(' \t,;|"'):
            raise InputError(
                f"{path}, line {number}: expected an image, a caption as image#0, and ratings "
                f"from 1 to 4, as in Flickr8k's {EXPERT_RATINGS}"
            )
    ids = match_ids((image for row in rows.values() for image in row[:2]), references)
    pairs = []
    for number, (image, owner, index, marks) in rows.items():
        if not (image in ids and owner in ids and int(index) < len(references[ids[owner]])):
            raise InputError(f"{path}, line {number}: {captions} lacks {image} or {owner}#{index}")
        caption = references[ids[owner]][int(index)]
        pairs.append(
            RatedPair(caption, references[ids[image]], [*map(int, re.findall(r"\d", marks))])
        )
    if not pairs:
        raise InputError(f"{path} holds no ratings; check that it was written in full")
    return pairs


def metric_agreement(
    pairs: Sequence[RatedPair],
    metrics: Iterable[str] = DEFAULT_METRICS,
    resamples: int = RESAMPLES,
    **scorer_options: Any,
) -> Agreement:
    """Kendall's tau-c between each metric and the ratings, with each rating as a row.

    Each pair counts as an image for CIDEr-D's document frequencies, as is customary.
    """
    kept = [pair for pair in pairs if pair.caption not in pair.references]
    scorer = Scorer([pair.references for pair in kept], metrics, **scorer_options)
    per_pair = scorer.statistics([pair.caption for pair in kept]).per_image()
    ratings = np.concatenate([pair.ratings for pair in kept])
    rows = np.repeat(np.arange(len(kept)), [len(pair.ratings) for pair in kept])

    def tau(key: str, drawn: NDArray[np.intp]) -> float:
        return 100 * float(kendalltau(per_pair[key][rows[drawn]], ratings[drawn], variant="c")[0])

    taus = {key: tau(key, np.arange(len(rows))) for key in per_pair}
    taus = {key: value for key, value in taus.items() if not np.isnan(value)}
    _, images = np.unique(["\n".join(pair.references) for pair in kept], return_inverse=True)
    random, count, samples = np.random.default_rng(0), images.max() + 1, []
    for _ in range(resamples):
        times = np.bincount(random.integers(count, size=count), minlength=count)
        drawn = np.repeat(np.arange(len(rows)), times[images[rows]])
        samples.append([tau(key, drawn) for key in taus])
    intervals = {key: interval(own) for key, own in zip(taus, np.transpose(samples), strict=False)}
    return Agreement(taus, intervals, len(kept), len(ratings), len(pairs) - len(kept))
