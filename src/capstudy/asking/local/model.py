"""A model that transformers' Auto classes load."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from capstudy.asking.answers import Answer, Question
from capstudy.asking.local.settings import LocalSettings
from capstudy.asking.model import AskedModel
from capstudy.errors import require_package
from capstudy.hub import HubModel

if TYPE_CHECKING:
    from capstudy.asking.local.generation import Generator


class LocalModel(AskedModel):
    settings: LocalSettings

    def __init__(
        self,
        place: str,
        settings: LocalSettings,
        folders: Sequence[Path],
        hub_model: HubModel,
        seed: int = 0,
        weighs_digits: bool = False,
    ) -> None:
        super().__init__(place, folders, weighs_digits)
        self.settings, self.hub_model, self.seed = settings, hub_model, seed
        self.generation = settings.generation_over(max_new_tokens=64, do_sample=False)
        self._loaded: Generator | None = None

    def identity(self) -> dict[str, Any]:
        settings = self.settings.model_dump(include={"processor", "dtype", "trust_remote_code"})
        seed = {"seed": self.seed} if self.generation.get("do_sample", True) else {}
        optional = {"chat_template": self.settings.chat_template, "digits": self.weighs_digits}
        given = {name: value for name, value in optional.items() if value}
        return self.hub_model.identity | settings | {"generation": self.generation} | seed | given

    def ask(self, questions: Sequence[Question], device: str) -> Iterator[tuple[Question, Answer]]:
        require_package("torch", f"The model {self.settings.model}")
        from capstudy.asking.local.generation import Generator

        self._loaded = self._loaded or Generator(self, device)
        return self._loaded.answer(questions)
