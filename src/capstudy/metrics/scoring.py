"""Turns raw captions into statistics, for the workflow, the command and the API alike."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from capstudy import __version__
from capstudy.data.image import Image
from capstudy.data.limits import CAPTION_CHARACTERS
from capstudy.data.readers.captions import is_blank
from capstudy.errors import InputError, first_few
from capstudy.metrics.catalogue import (
    DEFAULT_METRICS,
    METRICS,
    RESOURCE_METRICS,
    NameOrClass,
    find_metrics,
    left_blank,
    with_stand_in,
)
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.java import Java
from capstudy.metrics.metric import Floats
from capstudy.metrics.official import OfficialScorers
from capstudy.metrics.plugin import Plugin
from capstudy.metrics.references import CaptionsByImage, Options, References, TokenMetric
from capstudy.metrics.resources import ResourceMetric, Resources, check_needs
from capstudy.metrics.statistics import Statistics, joined_signature
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.memo import memoised
from capstudy.text.language import Language, language_of
from capstudy.text.tokenizer import tokenize_all

if TYPE_CHECKING:
    from capstudy.metrics.judge.rating import Ratings

log = logging.getLogger(__name__)

TOKENS = Format("tokens", 1)
# English tokens are kept on disk for a list of at least this many references.
FEWEST_KEPT = 20_000
# Each new word in a caption gets a number. After this many new words, `rewards` starts the
# numbering afresh, so that memory stays bounded.
_MOST_NEW_WORDS = 50_000
_ONE_IMAGE = (
    "with one image every n-gram's weight is zero; "
    "take document frequencies from another corpus (the corpus option)"
)


class Scorer:
    """Prepares each image's raw references once, then scores any number of systems.

    Args:
        references: the captions of each image. With None, `ids` or `paths` say which there are.
        metrics: built-in names, such as cider_d or siglip, or a user's `Metric`, as its class, its
            entry point's name or `module:Class`.
        official: run the COCO toolkit's own tokenizer and scorers, which need Java.
        ids: the images' names. By default they are numbered from 0.
        paths: the images' files, for a metric that needs them.
        corpus: other images' captions, from which CIDEr-D takes its document frequencies.
        java: Java's executable or home, for `official` and SPICE. By default the one on PATH.
        corenlp: the folder with CoreNLP 3.6.0's jars, for SPICE. By default they are fetched once.
        threads: for METEOR and SPICE.
        language: the captions' language, such as de or zh, which chooses the tokenizer.
        objects: the names of the objects in each image, for CHAIR.
        synonyms: CHAIR's file of synonyms. By default it is fetched once.
        training: the training captions, for the novelty and coverage of `diversity`.
        models: a hub name or a folder for any of the roles siglip, clip, bertscore, sentence and
            judge.
        judge: the settings of the metric `judge`, as under evaluation.judge in a study file.
        device: with "cpu", the models leave a GPU alone.
    """

    def __init__(
        self,
        references: CaptionsByImage | None,
        metrics: Iterable[NameOrClass] = DEFAULT_METRICS,
        official: bool = False,
        *,
        ids: Sequence[object] | None = None,
        corpus: CaptionsByImage | None = None,
        java: StrPath | None = None,
        corenlp: StrPath | None = None,
        threads: int = 1,
        language: str | None = None,
        paths: Sequence[StrPath] | None = None,
        objects: Sequence[Sequence[str]] | None = None,
        synonyms: StrPath | None = None,
        training: CaptionsByImage | None = None,
        models: Mapping[str, StrPath] | None = None,
        device: str = "auto",
        judge: "Mapping[str, Any] | Ratings | None" = None,
    ) -> None:
        self._language = language_of(language)
        wanted = find_metrics(with_stand_in(metrics, self._language))
        blank, given_references = left_blank(self._language, models or ()), references is not None
        infos = [info for info, _ in wanted if info.name not in blank]
        check_needs(infos, given_references, paths is not None, objects is not None)
        if references is None:
            counted = [per_image for per_image in (ids, paths, objects) if per_image is not None]
            if not counted or not len(counted[0]):
                raise InputError("Without references, give the images' `ids` or `paths`.")
            references = [()] * len(counted[0])
        if not len(references):
            raise InputError("There are no references to score against.")
        if corpus is not None and (official or len(corpus) < 2):
            raise InputError(
                "A corpus for CIDEr-D needs two or more images, and the built-in scorers: "
                "the official one takes document frequencies from the references alone."
            )
        self._ids = range(len(references)) if ids is None else list(ids)
        for option, given in {"ids": ids, "paths": paths, "objects": objects}.items():
            if given is not None and len(given) != len(references):
                raise InputError(f"{len(given)} {option} were given for {len(references)} images.")
        if any(isinstance(group, str) for given in (objects, training) for group in given or ()):
            raise InputError("Give each image's objects, and its training captions, as a list.")
        self._objects = list(map(tuple, objects or ()))
        self._toolkit = OfficialScorers(Java(java)) if official else None
        self._paths = [] if paths is None else list(map(Path, paths))
        tokens = self._tokenize_groups(references, self._ids)
        self._tokens = self._without_empty(tokens) if given_references else tokens
        documents = None if corpus is None else self._tokenize_groups(corpus, range(len(corpus)))
        self._options = Options(documents, threads, java, corenlp)

        self.missing: dict[str, str] = {}
        if len(tokens) == 1 and documents is None:
            self.missing = {info.name: _ONE_IMAGE for info, _ in wanted if info.name == "cider_d"}
        self.missing |= {info.name: blank[info.name] for info, _ in wanted if info.name in blank}
        wanted = [(info, metric) for info, metric in wanted if info.name not in self.missing]
        self._names = [info.name for info, _ in wanted]
        self._official = [name for name in self._names if official and name in DEFAULT_METRICS]
        self._plugins = {info.name: Plugin(info, metric) for info, metric in wanted if metric}
        # The metrics that read raw text get the same references as those that read tokens.
        raw = self._plugins or RESOURCE_METRICS.keys() & self._names
        self._raw = list(map(tuple, map(compress, references, tokens))) if raw else []
        trained_on = list(chain(*training or ()))
        resources = Resources(models or {}, synonyms, trained_on, device, self._language, judge)
        self._resourced: dict[str, ResourceMetric] = {
            name: METRICS.load(name)(self._images(range(len(tokens)), info), resources)
            for name, info in RESOURCE_METRICS.items()
            if name in self._names
        }
        self._prepare()
        labels = (info.label for info, _ in wanted)
        self.signature = _signature(self._tokens, documents, labels, official, self._language)
        for metric in self._resourced.values():
            self.signature = joined_signature(self.signature, metric.signature())

    def prepare_vectors(self) -> None:
        """Store the vectors of the images and references now, and not with the first system."""
        for metric in self._resourced.values():
            metric.prepare()

    def foresee(self, systems: Sequence[Sequence[str]]) -> None:
        """Have the judge rate several systems at once, so that it can say how much it will ask."""
        for metric in self._resourced.values():
            metric.foresee(systems)

    def statistics(self, captions: Sequence[str], name: str = "") -> Statistics:
        """Score one raw caption an image, in the references' order. Messages begin with `name`."""
        source = f"{name}: " if name else ""
        if isinstance(captions, str) or len(captions) != len(self._ids):
            raise InputError(f"{source}give a list of {len(self._ids)} captions, one an image.")
        tokens = self._tokenize(list(captions), self._ids, source)
        if empty := [image for image, text in zip(self._ids, tokens, strict=True) if not text]:
            log.warning(
                "%scaptions with no words score 0 (%d): %s", source, len(empty), first_few(empty)
            )
        statistics = self._compute(list(captions), tokens, range(len(tokens)))
        for metric, plugin in self._plugins.items():
            plugin.check_scores(statistics.arrays[metric])
        for resource_metric in self._resourced.values():
            statistics = replace(statistics, **resource_metric.extras(captions))
        statistics = replace(statistics, relative_length=self._relative_length(tokens))
        for note in dict.fromkeys(chain.from_iterable(statistics.notes().values())):
            log.warning("%s%s", source, note)
        return statistics

    def _relative_length(self, tokens: Sequence[str]) -> float:
        references = self._reference_length
        return _mean_length(tokens) / references if references else 1.0

    @cached_property
    def _reference_length(self) -> float:
        return _mean_length(list(chain.from_iterable(self._tokens)))

    def rewards(self, images: Iterable[Any], captions: Sequence[str]) -> dict[str, Floats]:
        """Each caption's scores, times 100, for a training loop. `images[i]` is caption i's id.

        An image may have any number of captions, and no score depends on the rest of the batch.
        """
        if self._toolkit or "spice" in self._names:
            raise InputError("Rewards cannot come from SPICE or the official scorers.")
        for name in (name for name in self._resourced if RESOURCE_METRICS[name].runs_a_model):
            raise InputError(f"{name} gives no rewards: it keeps what its model says on disk.")
        for metric, reason in self.missing.items():
            raise InputError(f"{metric} gives no rewards: {reason}.")
        # The items of a tensor do not print as plain numbers.
        ids = list(map(str, images.tolist() if hasattr(images, "tolist") else images))
        if isinstance(captions, str) or len(captions) != len(ids):
            raise InputError(f"Give a list of {len(ids)} captions, one for each id.")
        if unknown := dict.fromkeys(image for image in ids if image not in self._rows):
            raise InputError(f"The scorer has no references for image {first_few(unknown)}.")
        if not ids:
            raise InputError("Give at least one image and its caption.")
        if len(self._references.lexicon) > self._words + _MOST_NEW_WORDS:
            self._prepare()
        tokens = self._tokenize(list(captions), ids, "")
        return self._compute(list(captions), tokens, [self._rows[i] for i in ids]).per_image()

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows = {str(image): row for row, image in enumerate(self._ids)}
        if len(rows) < len(self._ids):
            raise InputError("Rewards need each image to have an id of its own.")
        return rows

    def _prepare(self) -> None:
        self._references = References([group for group in self._tokens if group])
        others = (*self._plugins, *self._official, *self._resourced)
        makers: dict[str, Callable[[], TokenMetric]] = {
            name: partial(METRICS.load(name), self._references, self._options)
            for name in self._names
            if name not in others
        }
        with ThreadPoolExecutor(1) as pool:
            # CIDEr-D prepares in compiled loops, which can run beside METEOR's work in Python.
            if "cider_d" in makers and self._options.threads > 1:
                beside = pool.submit(makers.pop("cider_d"))
                makers["cider_d"] = beside.result
            self._built_in: dict[str, TokenMetric] = {name: make() for name, make in makers.items()}
        self._words = len(self._references.lexicon)

    def _compute(self, captions: list[str], tokens: list[str], rows: Sequence[int]) -> Statistics:
        arrays = {}
        for name in self._names:
            if plugin := self._plugins.get(name):
                arrays[name] = plugin.statistics(captions, self._images(rows, plugin.info))
            elif metric := self._resourced.get(name):
                arrays[name] = metric.statistics(captions, [metric.images[row] for row in rows])
            elif self._toolkit and name in self._official:
                arrays[name] = self._toolkit.statistics(name, self._tokens, tokens)
            else:
                arrays[name] = self._built_in[name].token_statistics(tokens, np.asarray(rows))
        return Statistics(arrays, self.missing, self.signature, len(tokens), self._plugins)

    def _images(self, rows: Iterable[int], metric: MetricInfo) -> list[Image]:
        return [
            Image(
                str(self._ids[row]),
                self._paths[row] if metric.needs_images else None,
                self._raw[row],
                objects=self._objects[row] if metric.needs_objects else (),
            )
            for row in rows
        ]

    def _tokenize(
        self, captions: list[str], owners: Iterable[object], source: str, kept: bool = False
    ) -> list[str]:
        if (
            set(map(type, captions)) - {str}
            or max(map(len, captions), default=0) > CAPTION_CHARACTERS
        ):
            for image, caption in zip(owners, captions, strict=True):
                if not isinstance(caption, str) or len(caption) > CAPTION_CHARACTERS:
                    raise InputError(
                        f"{source}a caption of image {image} is not text of at most "
                        f"{CAPTION_CHARACTERS:,} characters."
                    )
        texts = [text if text[:1].isalnum() or not is_blank(text) else "" for text in captions]
        if self._toolkit and self._language.is_english:
            return self._toolkit.tokenize(texts)
        if kept and self._language.is_english:
            return memoised(tokenize_all, texts, TOKENS, FEWEST_KEPT)
        return self._language.tokenize_all(texts)

    def _tokenize_groups(self, groups: CaptionsByImage, ids: Sequence[object]) -> list[list[str]]:
        if any(isinstance(group, str) for group in groups):
            raise InputError("Give each image's references as a list of captions.")
        owners = (image for image, group in zip(ids, groups, strict=True) for _ in group)
        captions = list(chain.from_iterable(groups))
        tokens = iter(self._tokenize(captions, owners, "References: ", kept=True))
        return [list(islice(tokens, len(group))) for group in groups]

    def _without_empty(self, groups: list[list[str]]) -> list[list[str]]:
        named = list(zip(self._ids, groups, strict=True))
        if bare := [image for image, group in named if not any(group)]:
            raise InputError(
                f"No reference of image {first_few(bare)} has any words; add one, or leave it out."
            )
        if thinned := [image for image, group in named if not all(group)]:
            log.warning("Dropped references that have no words, of %s", first_few(thinned))
            return [list(filter(None, group)) for group in groups]
        return groups


def _signature(
    references: CaptionsByImage,
    corpus: CaptionsByImage | None,
    metrics: Iterable[str],
    official: bool,
    language: Language,
) -> str:
    """Build the signature, which says how scores were made.

    Two scores are comparable when their signatures are equal.
    """
    counts = sorted(set(map(len, references)))
    fields = {
        "capstudy": __version__,
        "scorer": "pycocoevalcap-1.2" if official else "built-in",
        "tokenizer": "corenlp-3.4.1" if official and language.is_english else language.label,
        "images": len(references),
        "references": counts[0] if len(counts) == 1 else f"{counts[0]}-{counts[-1]}",
        "digest": _digest(references),
        **({} if corpus is None else {"corpus": _digest(corpus)}),
        "metrics": ",".join(metrics),
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())


def _mean_length(tokenized: Sequence[str]) -> float:
    return (" ".join(tokenized).count(" ") + 1) / len(tokenized) if tokenized else 0


def _digest(groups: CaptionsByImage) -> str:
    """A hash of the tokens that ignores the order of the images and of their captions."""
    text = "\n".join(sorted("\t".join(sorted(group)) for group in groups))
    return hashlib.sha256(text.encode()).hexdigest()[:8]
