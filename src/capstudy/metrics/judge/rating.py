"""Asks a model for its ratings of captions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from pydantic import ValidationError

from capstudy.asking.answers import Answer, Question
from capstudy.asking.model import AskedModel
from capstudy.asking.numbers import DATA_ONLY, number_in, quoted
from capstudy.data.image import Image
from capstudy.data.photographs import picture_digests
from capstudy.data.readers.captions import is_blank
from capstudy.errors import InputError
from capstudy.metrics.judge.settings import Judging, cached_answers, judge_settings
from capstudy.settings import explain
from capstudy.store.fingerprint import fingerprint
from capstudy.store.paths import answers_folder


class Rating(NamedTuple):
    # From 0 for the lowest rating to 1 for the highest, or None if the answer had no rating.
    share: float | None
    # Whether it is the expected rating under the model's probabilities, and not the written one.
    is_expected: bool = False
    reason: str = ""


class Ratings(Protocol):
    """A source of ratings: a model, or what a job has stored of its answers."""

    @property
    def signature(self) -> Mapping[str, str]: ...

    def of(self, captions: Sequence[str], images: Sequence[Image]) -> list[Rating]: ...


def rating_prompt(settings: Judging, caption: str, references: Sequence[str]) -> str:
    lowest, highest = settings.scale
    shown = "\n".join(map(quoted, references if settings.references else ()))
    parts = [
        f"Rate how well a caption describes this image, from {lowest} to {highest}.",
        settings.rubric.strip(),
        DATA_ONLY,
        shown and f"For comparison, people wrote these captions for the image:\n{shown}",
        f"The caption to rate:\n{quoted(caption)}",
        f"Begin your answer with the rating, as a number from {lowest} to {highest}. Then give "
        "your reason in one sentence.",
    ]
    return "\n\n".join(filter(None, parts))


class Rater:
    def __init__(self, settings: Judging, model: AskedModel, device: str = "auto") -> None:
        self.settings, self.model, self._device = settings, model, device
        # These are kept, because the model would be asked again for an answer that failed.
        self._answers: dict[str, Answer] = {}
        self._digests: dict[Path | None, str] = {}

    @classmethod
    def outside_a_study(cls, given: Mapping[str, Any], device: str) -> Self:
        """Make a rater that keeps its answers in the cache, and also reads those of studies."""
        try:
            settings = judge_settings(dict(given))
        except ValidationError as error:
            raise InputError(f"judge: {explain(error)}") from None
        return cls(settings, settings.asked("judge", [cached_answers(), answers_folder()]), device)

    @property
    def signature(self) -> dict[str, str]:
        identity, prompt = self.model.identity(), rating_prompt(self.settings, "", [""])
        revision = f"@{identity['revision'][:12]}" if "revision" in identity else ""
        settings = {key: value for key, value in identity.items() if key != "url"}
        return {
            "judge": f"{identity['model']}{revision}".replace("|", " "),
            "rubric": fingerprint(prompt, settings)[:8] + "+references" * self.settings.references,
        }

    def of(self, captions: Sequence[str], images: Sequence[Image]) -> list[Rating]:
        """Rate each caption with its image. One with no words gets the lowest rating unasked."""
        files = list(
            dict.fromkeys(i.path for i in images if i.path and i.path not in self._digests)
        )
        self._digests.update(zip(files, picture_digests(files), strict=True))
        questions = {
            row: Question(
                image.path,
                self._digests[image.path],
                rating_prompt(self.settings, caption, image.references),
            )
            for row, (caption, image) in enumerate(zip(captions, images, strict=True))
            if image.path and not is_blank(caption)
        }
        if unknown := [asked for asked in questions.values() if asked.key not in self._answers]:
            self._ask(unknown)
        rated = {row: self._rating(self._answers[asked.key]) for row, asked in questions.items()}
        # The blank captions must not make a score of 0 by themselves, if the model rated no other.
        is_mute = bool(rated) and all(rating.share is None for rating in rated.values())
        return [rated.get(row, Rating(None if is_mute else 0.0)) for row in range(len(captions))]

    def _ask(self, questions: Sequence[Question]) -> None:
        answers = self.model.answers_after_trial(
            questions, self._device, lambda _, answer: self._rating(answer).share is not None
        )
        self._answers.update(zip((asked.key for asked in questions), answers, strict=True))

    def _rating(self, answer: Answer) -> Rating:
        lowest, highest = self.settings.scale
        if not (found := number_in(answer, lowest, highest)):
            return Rating(None)
        rating = found.number if found.expected is None else found.expected
        share = (rating - lowest) / (highest - lowest)
        return Rating(share, found.expected is not None, found.reason)
