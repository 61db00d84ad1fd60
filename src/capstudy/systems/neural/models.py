"""Building, saving and loading the neural captioners."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Self

from pydantic import BaseModel

from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.systems.neural.architectures import LSTM_FAMILY
from capstudy.systems.neural.d_lstm import DLstm
from capstudy.systems.neural.decoder import Decoder
from capstudy.systems.neural.ensemble import Ensemble
from capstudy.systems.neural.lstm_a import LstmA
from capstudy.systems.neural.mrnn import Mrnn
from capstudy.systems.neural.recurrent import Recurrent
from capstudy.systems.neural.region_attention import HardAttention, SoftAttention
from capstudy.systems.neural.semantic_attention import SemanticAttention
from capstudy.systems.neural.sentence_condition import SentenceCondition
from capstudy.systems.neural.settings import Network
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.weights import load_weights, read_description, save_model

CAPTIONER = Format("captioner", 1)

NETWORKS: dict[str, Callable[[Network, Vocabulary, Mapping[str, int]], Recurrent]] = {
    "mrnn": Mrnn,
    "d-lstm": DLstm,
    **{name: partial(LstmA, wiring=wiring) for name, wiring in LSTM_FAMILY.items()},
    "soft-attention": SoftAttention,
    "hard-attention": HardAttention,
    "semantic-attention": SemanticAttention,
    "sentence-condition": SentenceCondition,
}


class ModelConfig(BaseModel, frozen=True):
    """All that it takes to rebuild a captioner around its weights."""

    system: str
    network: Network
    sizes: dict[str, int]
    words: list[str]

    def build(self) -> Recurrent:
        return NETWORKS[self.system](self.network, Vocabulary(self.words), self.sizes)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(**read_description(path, CAPTIONER))

    def save(self, path: StrPath, model: Decoder) -> None:
        save_model(path, model, self.model_dump(mode="json"), CAPTIONER)


def load_captioner(paths: Sequence[StrPath]) -> tuple[Decoder, Vocabulary]:
    """One model, or the ensemble of several, ready to decode."""
    members = []
    for path in paths:
        config = ModelConfig.load(path)
        members.append(config.build())
        load_weights(path, members[-1])
    decoder = members[0] if len(members) == 1 else Ensemble(members).eval()
    return decoder, Vocabulary(config.words)
