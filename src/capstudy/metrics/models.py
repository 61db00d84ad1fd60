"""Which pretrained model fills each role in the metrics. This module imports nothing heavy."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from capstudy.errors import InputError, choices
from capstudy.hub import HubModel

Role = Literal["siglip", "clip", "bertscore", "sentence"]
DEFAULT_MODELS = {
    "siglip": "google/siglip-base-patch16-224",
    "clip": "openai/clip-vit-base-patch32",
    "bertscore": "FacebookAI/roberta-large",
    "sentence": "sentence-transformers/all-MiniLM-L6-v2",
}
# The roles whose models read a long text piece by piece. The others' metrics are defined to cut it.
READ_WHOLE = ("siglip", "sentence")
# The layers that BERTScore's authors chose, by the model's name without its owner.
_LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "distilbert-base-uncased": 5,
    "bert-base-multilingual-cased": 9,
    "bert-base-chinese": 8,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}
_WRITTEN = re.compile(r"(.*?)(?:@([0-9a-f]{40}))?(?::([0-9]{1,3}))?", re.DOTALL)


class Model(NamedTuple):
    """`source` is a name on the Hugging Face hub, or a folder. Only BERTScore has a layer."""

    role: str
    source: str
    commit: str | None = None
    layer: int | None = None

    @property
    def hub_model(self) -> HubModel:
        return HubModel(self.source, self.commit)

    def __str__(self) -> str:
        commit = f"@{self.commit}" if self.commit else ""
        return self.source + commit + (f":{self.layer}" if self.layer else "")


def check_role(role: str) -> None:
    if role not in (roles := [*DEFAULT_MODELS, "judge"]):
        raise InputError(f"No metric has a model '{role}'; {choices(role, roles)}.")


def chosen_models(given: Mapping[Any, str | os.PathLike[str]]) -> dict[str, Model]:
    """Return the encoder for every role: the given model, or else the default.

    A model is written as SOURCE, then optionally @COMMIT, then optionally :LAYER.
    """
    written = {**DEFAULT_MODELS, **given}
    return {role: _parse(role, str(model)) for role, model in written.items() if role != "judge"}


def _parse(role: str, written: str) -> Model:
    check_role(role)
    source, commit, number = _WRITTEN.fullmatch(written).groups()  # type: ignore[union-attr]
    if not source or (number and role != "bertscore"):
        raise InputError(f"The {role} model must be a name or a folder, not '{written}'.")
    layer = int(number) if number else _LAYERS.get(Path(source).name)
    if role == "bertscore" and not layer:
        raise InputError(f"Say which layer BERTScore reads, from 1 up, as in {source}:9.")
    source = str(Path(source).expanduser()) if source.startswith("~") else source
    return Model(role, source, commit, layer if role == "bertscore" else None)
