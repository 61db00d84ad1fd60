"""The systems that copy a caption from the nearest training images (Devlin et al., section 2.3)."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from capstudy.data.sampling import shuffled
from capstudy.data.stored import SplitCaptions, read_split
from capstudy.features.image_sets import ImageSet
from capstudy.features.stored import read_features
from capstudy.store.paths import StudyPaths
from capstudy.store.records import read_record
from capstudy.systems.base import TUNED, StudySystem
from capstudy.systems.context import Context
from capstudy.systems.description import DEVLIN_2015, Description
from capstudy.systems.retrieval.settings import ConsensusSettings
from capstudy.systems.retrieval.stored import GRID_CHOICE


class RetrievalSystem(StudySystem):
    is_trained = False

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.feature_names = [context.study.image_vector]
        self.seed, self.settings = context.study.seed, context.study.knn

    @property
    def k(self) -> int:
        return 1

    def choose(self, train: SplitCaptions, ids: list[str], rows: NDArray[np.int64]) -> list[str]:
        """A caption for each image, given the rows of its nearest training images."""
        raise NotImplementedError

    def model_files(self) -> list[str]:
        return training_files(self.paths, self.feature_names[0])

    def caption(self, images: ImageSet, device: str) -> list[str]:
        train, rows = nearest_training_images(
            self.paths, self.feature_names[0], images, self.k, device
        )
        return self.choose(train, images.ids, rows)


def training_files(paths: StudyPaths, vector: str) -> list[str]:
    return [paths.features(vector, "train"), paths.human_captions("train")]


def nearest_training_images(
    paths: StudyPaths, vector: str, images: ImageSet, k: int, device: str
) -> tuple[SplitCaptions, NDArray[np.int64]]:
    """The training captions, and the rows of each image's k nearest by the feature `vector`."""
    import torch

    from capstudy.systems.retrieval.neighbours import nearest, unit_vectors

    vectors, captions = training_files(paths, vector)
    train = read_split(captions)
    known = unit_vectors(read_features(vectors), train.image_ids)
    new = unit_vectors(images.features(vector), images.ids)
    return train, nearest(known, new, k, torch.get_num_threads(), gpu=device == "cuda").rows


class NearestNeighbour(RetrievalSystem):
    """A seeded choice among the captions of the nearest training image."""

    built_in: ClassVar = {
        "1nn": Description(
            "1-NN",
            "#999999",
            "v",
            "copies a caption of the most similar training image",
            (DEVLIN_2015,),
        )
    }

    def search_settings(self) -> dict[str, Any]:
        return {"seed": self.seed}

    def choose(self, train: SplitCaptions, ids: list[str], rows: NDArray[np.int64]) -> list[str]:
        return [
            train.texts[train.starts[row] + shuffled(train.counts[row], self.seed, "1nn", image)[0]]
            for image, row in zip(ids, rows[:, 0], strict=True)
        ]


class Consensus(RetrievalSystem):
    built_in: ClassVar = {
        "knn": Description(
            "k-NN",
            "#E69F00",
            "^",
            "copies the consensus caption: of the captions of the most similar training images, "
            "the one that agrees most with the rest",
            (DEVLIN_2015,),
        )
    }
    remarks = (TUNED,)
    block, setting_names = "knn", ConsensusSettings.model_fields

    @property
    def k(self) -> int:
        return read_record(self.paths.grid_choice(), GRID_CHOICE)["k"]

    def model_files(self) -> list[str]:
        return [*super().model_files(), self.paths.grid_choice()]

    def search_settings(self) -> dict[str, Any]:
        return {"similarity": self.settings.similarity}

    def choose(self, train: SplitCaptions, ids: list[str], rows: NDArray[np.int64]) -> list[str]:
        from capstudy.systems.retrieval.consensus import ConsensusFinder

        cell = read_record(self.paths.grid_choice(), GRID_CHOICE)
        finder = ConsensusFinder(train, self.settings.similarity)
        return [train.texts[row] for row in finder.choose(rows, [cell["k"]], [cell["m"]]).ravel()]
