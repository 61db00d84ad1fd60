"""Questions about images, and a model's raw answers, which are stored one by one as they come."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from capstudy.store.damage import read_cache
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record

# The fields of `Answer`.
ANSWER = Format("answer", 1)

Fault = Literal["", "refused", "failed", "empty", "cut off"]
# A token of an answer that holds digits, and the probability of each single digit in its place.
DigitToken = tuple[str, Mapping[str, float]]


class Question(NamedTuple):
    """An image and a prompt to ask about it. `digest` is the digest of the picture."""

    path: Path
    digest: str
    prompt: str
    # Whether an earlier request for this very question has failed.
    has_failed: bool = False

    @property
    def key(self) -> str:
        return fingerprint(self.digest, self.prompt)


class Answer(NamedTuple):
    """What a model wrote. If the request failed, `text` says why."""

    text: str
    fault: Fault = ""
    # Every token with a digit, in order, if probabilities were asked for and given.
    digits: Sequence[DigitToken] = ()


class AnswerStore(NamedTuple):
    """The answers of one model at one set of settings, for any study and any split."""

    folder: Path
    # Another folder in which the same model's answers may lie already. It is only read.
    elsewhere: Path | None = None

    @property
    def precision(self) -> Path:
        """The file that fixes the answers' precision. Answers from elsewhere bring theirs."""
        files = [folder / "precision.json" for folder in filter(None, self)]
        return next(filter(Path.exists, files), files[0])

    def get(self, question: Question) -> Answer | None:
        if answer := read_cache(_file(self.folder, question), _read):
            return answer
        if self.elsewhere and (answer := read_cache(_file(self.elsewhere, question), _read)):
            self.put(question, answer)
        return answer

    def put(self, question: Question, answer: Answer) -> None:
        write_record(_file(self.folder, question), answer._asdict(), ANSWER)


def _file(folder: Path, question: Question) -> Path:
    return folder / question.key[:2] / f"{question.key}.json"


def _read(path: Path) -> Answer:
    return Answer(**read_record(path, ANSWER))
