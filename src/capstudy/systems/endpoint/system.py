"""A model behind an OpenAI-compatible server, as a row of a study."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from capstudy.systems.endpoint.settings import EndpointSettings
from capstudy.systems.prompted.answers import Answer, AnswerStore, Question
from capstudy.systems.prompted.system import PromptedSystem


class EndpointSystem(PromptedSystem):
    presets: ClassVar = {"endpoint": {}}
    Settings = EndpointSettings
    settings: EndpointSettings
    sends_images = True

    @property
    def generation(self) -> dict[str, Any]:
        return self.settings.generation_over(temperature=0, max_tokens=256)

    def identity(self) -> dict[str, Any]:
        settings = self.settings.model_dump(include={"model", "image_size"})
        return {**settings, "url": self.settings.url.rstrip("/"), "generation": self.generation}

    @contextmanager
    def alone(self, store: AnswerStore) -> Iterator[None]:
        store.folder.mkdir(parents=True, exist_ok=True)
        with (store.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def ask(self, questions: Sequence[Question], device: str) -> Iterator[tuple[Question, Answer]]:
        from capstudy.systems.endpoint.client import Client

        return Client(self.settings, self.generation).answer(questions)
