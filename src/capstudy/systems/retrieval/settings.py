"""Settings of consensus captions, and which build of faiss there is to find neighbours."""

from importlib import metadata
from typing import Literal

from capstudy.settings import Settings, Sizes


class ConsensusSettings(Settings):
    """The grid of neighbours k and voters m that validation chooses from."""

    similarity: Literal["f-score", "cider"] = "f-score"
    k: Sizes = (10, 20, 30, 45, 60, 90, 120)
    m: Sizes = (10, 25, 50, 75, 125, 175, 250)
    tune_for: Literal["bleu_4", "cider_d"] = "bleu_4"


class RetrievalBlocks(Settings):
    knn: ConsensusSettings = ConsensusSettings()


def has_faiss_gpu() -> bool:
    names = "faiss-gpu", "faiss-gpu-cu12"
    return any(any(metadata.distributions(name=name)) for name in names)
