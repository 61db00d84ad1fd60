"""Building, saving and loading the neural captioners."""

import pkgutil
from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, SerializeAsAny, ValidationInfo, field_validator

from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.custom import CustomDecoder
from capstudy.systems.neural.decoder import Decoder
from capstudy.systems.neural.ensemble import Ensemble
from capstudy.systems.neural.settings import Network
from capstudy.systems.plugins import Plugin
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.weights import load_weights, read_description, save_model

CAPTIONER = Format("captioner", 1)


class ModelConfig(BaseModel, frozen=True):
    """All that it takes to rebuild a captioner around its weights."""

    system: str
    network: SerializeAsAny[Network]
    sizes: dict[str, int]
    words: list[str]
    # The function words for attention over attributes, or None for the English list.
    function_words: list[str] | None = None

    @field_validator("network", mode="before")
    @classmethod
    def _of_the_architecture(cls, network: object, info: ValidationInfo) -> object:
        architecture = ARCHITECTURES.get(info.data.get("system", ""))
        return architecture.settings.model_validate(network) if architecture else network

    def build(self, plugin: Plugin | None = None) -> Decoder:
        """Build the captioner's network, with untrained weights.

        A user's class comes only from `plugin`, so a stored file never decides what code is run.
        """
        vocabulary = Vocabulary(self.words)
        if plugin:
            return CustomDecoder(plugin, vocabulary, self.sizes)
        architecture = ARCHITECTURES[self.system]
        network = pkgutil.resolve_name(f"capstudy.systems.neural.{architecture.network}")
        options = {} if self.function_words is None else {"function_words": self.function_words}
        return network(
            self.network, vocabulary, self.sizes, *filter(None, [architecture.wiring]), **options
        )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(**read_description(path, CAPTIONER))

    def save(self, path: StrPath, model: Decoder) -> None:
        save_model(path, model, self.model_dump(mode="json", exclude_unset=True), CAPTIONER)


def load_captioner(
    paths: Sequence[StrPath], plugin: Plugin | None = None
) -> tuple[Decoder, Vocabulary]:
    """Load one model, or the ensemble of several, ready to decode."""
    members = []
    for path in paths:
        config = ModelConfig.load(path)
        members.append(config.build(plugin))
        load_weights(path, members[-1])
    decoder = members[0] if len(members) == 1 else Ensemble(members).eval()
    return decoder, Vocabulary(config.words)
