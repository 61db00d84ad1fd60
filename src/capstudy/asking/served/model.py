"""A model behind an OpenAI-compatible server."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from capstudy.asking.answers import Answer, Question
from capstudy.asking.model import AskedModel
from capstudy.asking.served.options import Options
from capstudy.asking.served.settings import ServerSettings

# Some servers give the probabilities of at most five tokens.
_PROBABILITIES = {"logprobs": True, "top_logprobs": 5}


class ServedModel(AskedModel):
    settings: ServerSettings

    def __init__(
        self,
        place: str,
        settings: ServerSettings,
        folders: Sequence[Path],
        weighs_digits: bool = False,
    ) -> None:
        super().__init__(place, folders, weighs_digits)
        is_wanted = weighs_digits and settings.generation.get("logprobs", True)
        self.settings, more = settings, _PROBABILITIES if is_wanted else {}
        self.generation = settings.generation_over(temperature=0, max_tokens=256, **more)

    def identity(self) -> dict[str, Any]:
        settings = self.settings.model_dump(include={"model", "image_size"})
        return {**settings, "url": self.settings.url.rstrip("/"), "generation": self.generation}

    @contextmanager
    def alone(self) -> Iterator[None]:
        (folder := self.store.folder).mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @cached_property
    def _options(self) -> Options:
        return Options(self.generation, self.settings.generation.keys())

    def ask(self, questions: Sequence[Question], device: str) -> Iterator[tuple[Question, Answer]]:
        from capstudy.asking.served.client import Client

        return Client(self.settings, self._options).answer(questions)
