"""Any of a study's systems, on photographs that the study has not seen."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from numpy.typing import NDArray

from capstudy.data.stored import read_split
from capstudy.features.detector.detections import content_detections
from capstudy.features.detector.labels import read_attributes
from capstudy.features.new_images import new_features
from capstudy.features.stored import read_features
from capstudy.pipeline import needs
from capstudy.store.records import read_record
from capstudy.study.model import Study
from capstudy.systems.maxent.model import MaxEnt
from capstudy.systems.maxent.search import maxent_lists
from capstudy.systems.n_best import list_parts
from capstudy.systems.neural.architectures import RETRIEVAL
from capstudy.systems.neural.corpus import Features
from capstudy.systems.neural.decoder import Decoder
from capstudy.systems.neural.decoding import decode, neural_lists
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.neural.rescoring import caption_log_probs
from capstudy.systems.reranked.dmsm.model import load_dmsm
from capstudy.systems.reranked.features import pick
from capstudy.systems.reranked.stored import WEIGHTS
from capstudy.systems.retrieval.consensus import ConsensusFinder, nearest_caption
from capstudy.systems.retrieval.neighbours import nearest, unit_vectors
from capstudy.systems.retrieval.stored import GRID_CHOICE
from capstudy.text.vocabulary import Vocabulary


class Pipeline:
    """`folder` holds the study's results."""

    def __init__(self, study: Study, folder: Path, system: str, device: torch.device) -> None:
        self.study, self.folder, self.system, self.device = study, folder, system, device

    def features(self, photographs: Mapping[str, Path], also: Set[str] = frozenset()) -> Features:
        """Those that the system reads, and `also` these."""
        channels, paths = needs.channels(self.study, self.system) | also, list(photographs.values())
        return new_features(self.study, self.folder, channels, paths, self.device)

    def caption(
        self, photographs: Mapping[str, Path], features: Features | None = None
    ) -> dict[str, str]:
        """Photographs and captions are both by image id."""
        study, ids, features = self.study, list(photographs), features or self.features(photographs)
        if self.system in study.reranked:
            weights = read_record(self.folder / f"rerank/{self.system}.json", WEIGHTS)["weights"]
            return pick(self._scored_lists(ids, features), weights)
        if self.system in RETRIEVAL:
            return dict(zip(ids, self._retrieve(ids, features[study.image_vector]), strict=True))
        search = study.neural[self.system].settings.search
        found = decode(*self._neural(self.system, features), search, self.device)
        return dict(zip(ids, found["caption"], strict=True))

    def _retrieve(self, ids: list[str], vectors: NDArray[Any]) -> list[str]:
        train = read_split(self.folder / "data/captions.train.parquet")
        stored = read_features(
            self.folder / f"features/{self.study.image_vector}.train.safetensors"
        )
        choice = (
            read_record(self.folder / "knn/best.json", GRID_CHOICE)
            if self.system == "knn"
            else {"k": 1}
        )
        known, new = unit_vectors(stored, train.image_ids), unit_vectors(vectors, ids)
        rows = nearest(
            known, new, choice["k"], torch.get_num_threads(), self.device.type == "cuda"
        ).rows
        if self.system == "1nn":
            return [
                nearest_caption(train, row, self.study.seed, image)
                for image, (row,) in zip(ids, rows, strict=True)
            ]
        chosen = ConsensusFinder(train, self.study.knn.similarity).choose(
            rows, [choice["k"]], [choice["m"]]
        )
        return [train.texts[row] for row in chosen.ravel()]

    def _scored_lists(self, ids: list[str], features: Features) -> Iterator[pd.DataFrame]:
        lists, *scorers = needs.parts(self.study, self.system)
        search, found = self.study.lists[lists], None
        if lists == "d-me":
            model = MaxEnt.load(*self._weights(lists))
            vocabulary = model.vocabulary
        else:
            decoder, vocabulary, inputs = self._neural(lists, features)
            pools = neural_lists(decoder, inputs, search, self.device)
        if "detected" in needs.channels(self.study, lists):
            words = read_attributes(self.folder / "detector/words.json")
            found = content_detections(
                features["detected"], features["attributes"], words, vocabulary
            )
            if lists == "d-me":
                pools = maxent_lists(model, found, search, self.study.d_me.frequent_words)
        columns = {f"score:{name}": self._scorer(name, features) for name in scorers}
        for part in list_parts(pools, pd.Series(ids), found, search, vocabulary):
            captions, images = part["caption"].tolist(), part["image"].to_numpy()
            yield part.assign(**{name: score(captions, images) for name, score in columns.items()})

    def _scorer(self, name: str, features: Features) -> Callable[..., NDArray[Any]]:
        if name != "dmsm":
            return partial(caption_log_probs, *self._neural(name, features), device=self.device)
        (channel,) = needs.channels(self.study, name)
        return partial(
            load_dmsm(*self._weights(name)).to(self.device).similarity, features[channel]
        )

    def _neural(self, name: str, features: Features) -> tuple[Decoder, Vocabulary, Features]:
        inputs = {kind: features[own] for kind, own in self.study.neural[name].channels.items()}
        return *load_captioner(self._weights(name)), inputs

    def _weights(self, model: str) -> list[Path]:
        return [self.folder / file for file in needs.weights(self.study, model)]
