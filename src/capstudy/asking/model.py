"""A model that answers questions about images. A subclass says how a question reaches it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, JsonValue

from capstudy.asking.answers import Answer, AnswerStore, Question
from capstudy.errors import InputError
from capstudy.settings import Settings
from capstudy.store.fingerprint import fingerprint
from capstudy.store.progress import progress

log = logging.getLogger(__name__)

DEFAULT_PROMPT = "Describe this image in one short sentence."


class ModelSettings(Settings):
    model: Annotated[str, Field(min_length=1)]
    # These options are laid over the defaults. Setting an option to null removes it.
    generation: dict[str, JsonValue] = Field(default_factory=dict)

    def generation_over(self, **defaults: JsonValue) -> dict[str, Any]:
        given = defaults | self.generation
        return {key: value for key, value in given.items() if value is not None}


class AskedModel:
    """`place` is where the user sets the model, such as `variants.mine`, and is for messages.

    `folders` hold the answers of all models: the first is written to, and any second is only read.
    With `weighs_digits`, answers come with the probabilities of digits where the model gives them.
    """

    settings: ModelSettings

    def __init__(self, place: str, folders: Sequence[Path], weighs_digits: bool = False) -> None:
        self.place, self._folders, self.weighs_digits = place, folders, weighs_digits

    def identity(self) -> dict[str, Any]:
        """Return all that an answer depends on, apart from its image and its prompt."""
        raise NotImplementedError

    def ask(self, questions: Sequence[Question], device: str) -> Iterator[tuple[Question, Answer]]:
        """Yield each question with its answer, in any order, as soon as the answer is known."""
        raise NotImplementedError

    def alone(self) -> AbstractContextManager[object]:
        """Return a lock that keeps two jobs from asking one question, if that has a price."""
        return nullcontext()

    @property
    def store(self) -> AnswerStore:
        return AnswerStore(*(folder / fingerprint(self.identity()) for folder in self._folders))

    def unanswered(self, questions: Sequence[Question]) -> list[Question]:
        store, distinct = self.store, {question.key: question for question in questions}
        return [question for question in distinct.values() if not store.get(question)]

    def answers(self, questions: Sequence[Question], device: str) -> list[Answer]:
        """Return each question's answer, asking only those whose answer is not stored.

        A request that failed is not stored, so that it can be made again.
        """
        store = self.store
        with self.alone():
            found = {asked.key: answer for asked in questions if (answer := store.get(asked))}
            new = list({asked.key: asked for asked in questions if asked.key not in found}.values())
            log.info("%s: %d answers are stored, and %d are new.", self.place, len(found), len(new))
            for question, answer in progress(
                self.ask(new, device) if new else (), len(new), "Answers"
            ):
                found[question.key] = answer
                if answer.fault != "failed":
                    store.put(question, answer)
        answers = [found[question.key] for question in questions]
        if answers and all(answer.fault == "failed" for answer in answers):
            raise InputError(answers[0].text)
        return answers
