"""How well each metric agrees with people's ratings of captions, by Kendall's tau."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import kendalltau

from capstudy.data.folders import image_files
from capstudy.data.ids import match_ids
from capstudy.data.objects import Objects
from capstudy.data.rated_pairs import RatedPairs
from capstudy.metrics.catalogue import DEFAULT_METRICS, NameOrClass, describe_metrics
from capstudy.metrics.metric import Floats
from capstudy.metrics.resampling import RESAMPLES, interval
from capstudy.metrics.scoring import Scorer
from capstudy.store.atomic import StrPath


class Agreement(NamedTuple):
    tau: dict[str, float]  # times 100; a score that is constant or undefined somewhere is left out
    intervals: dict[str, tuple[float, float]]  # 95%, from resampling the rated images
    variant: Literal["b", "c"]
    pairs: int
    ratings: int
    left_out: int = 0  # pairs whose caption is one of the references
    too_long: Mapping[str, str] = {}

    def record(self) -> dict[str, Any]:
        """Return the agreement as it is stored, with the taus under `tau_b` or `tau_c`."""
        fields = self._asdict()
        return {f"tau_{fields.pop('variant')}": fields.pop("tau"), **fields}


def metric_agreement(
    rated: RatedPairs,
    metrics: Iterable[NameOrClass] = DEFAULT_METRICS,
    resamples: int = RESAMPLES,
    images: StrPath | Mapping[str, Path] | None = None,
    objects: Objects | None = None,
    **scorer_options: Any,
) -> Agreement:
    """Score the pairs and compare with the ratings. `images` is a folder, or the files by id.

    A metric that needs objects is left out unless they are known for every rated image.
    Each pair counts as an image for CIDEr-D's document frequencies, as is customary.
    """
    metrics, ids = list(metrics), [pair.image for pair in rated.pairs]
    if objects and len(match_ids(ids, objects.by_image)) == len(set(ids)):
        scorer_options["objects"] = objects.of(ids)
    else:
        metrics = [
            metric for metric in metrics if not describe_metrics([metric])[0].needs_objects
        ] or ["bleu"]
    if isinstance(images, Mapping):
        scorer_options["paths"] = [images[image] for image in ids]
    elif images is not None and any(info.needs_images for info in describe_metrics(metrics)):
        scorer_options["paths"] = image_files(Path(images), ids)
    scorer = Scorer([pair.references for pair in rated.pairs], metrics, ids=ids, **scorer_options)
    statistics = scorer.statistics([pair.caption for pair in rated.pairs])
    ratings = [pair.ratings for pair in rated.pairs]
    found = kendall(statistics.per_image(), ratings, ids, rated.variant, resamples)
    cut = {
        info.name: statistics.notes().get(info.name) for info in statistics.metrics if info.models
    }
    too_long = {name: notes[0] for name, notes in cut.items() if notes}
    return found._replace(left_out=rated.left_out, too_long=too_long)


def kendall(
    scores: Mapping[str, Floats],
    ratings: Sequence[Sequence[float]],
    images: Sequence[str],
    variant: Literal["b", "c"] = "c",
    resamples: int = RESAMPLES,
) -> Agreement:
    """Compute Kendall's tau between each score and the ratings, with a 95% interval.

    `ratings`, `images` and each array of `scores` have an entry for each rated pair. Each of a
    pair's ratings counts as a row.

    One image's rows are not independent, so a resample takes all of them or none.
    """
    marks = np.concatenate(ratings)
    pairs = np.repeat(np.arange(len(ratings)), list(map(len, ratings)))

    def tau(key: str, rows: NDArray[np.intp]) -> float:
        # A judge may have left some pairs without a score.
        rows = rows[~np.isnan(scores[key][pairs[rows]])]
        if len(rows) < 2:
            return np.nan
        return 100 * float(kendalltau(scores[key][pairs[rows]], marks[rows], variant=variant)[0])

    every = np.arange(len(marks))
    taus = {key: tau(key, every) for key in scores} if len(marks) > 1 else {}
    taus = {key: value for key, value in taus.items() if not np.isnan(value)}
    names, owners = np.unique(images, return_inverse=True)
    random, count, samples = np.random.default_rng(0), len(names), []
    for _ in range(resamples if count > 1 else 0):
        times = np.bincount(random.integers(count, size=count), minlength=count)
        drawn = np.repeat(every, times[owners[pairs]])
        samples.append([tau(key, drawn) for key in taus])
    by_key = zip(taus, np.transpose(samples), strict=False)
    intervals = {
        key: interval(resampled) for key, resampled in by_key if not np.isnan(resampled).all()
    }
    return Agreement(taus, intervals, variant, len(ratings), len(marks))
