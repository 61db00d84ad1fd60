"""Settings of a pretrained model that runs here."""

from typing import Any, Literal, Protocol

from pydantic import Field, JsonValue, PositiveInt

from capstudy.asking.answers import AnswerStore
from capstudy.asking.model import ModelSettings
from capstudy.hub import HubModel


class LocalSettings(ModelSettings):
    """`model` is a name on the Hugging Face hub, or a folder."""

    revision: str | None = None
    # Options of the model's processor, such as the size to which it scales an image.
    processor: dict[str, JsonValue] = Field(default_factory=dict)
    # Options of the model's chat template, such as `enable_thinking`.
    chat_template: dict[str, JsonValue] = Field(default_factory=dict)
    # With auto, it is bfloat16 if the first job's hardware computes in it, and otherwise float32.
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    trust_remote_code: bool = False
    batch_size: PositiveInt = 8


class Loadable(Protocol):
    """What loading a pretrained model and generating with it need to know."""

    place: str
    seed: int
    settings: LocalSettings
    hub_model: HubModel
    generation: dict[str, Any]
    weighs_digits: bool

    @property
    def store(self) -> AnswerStore: ...
