"""Requests to an OpenAI-compatible server, sent a few at a time and retried if that may help."""

import base64
import io
import logging
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from capstudy.data.photographs import load_image
from capstudy.data.readers.decoding import clean_text, storable
from capstudy.errors import InputError
from capstudy.systems.endpoint.credentials import Credentials, is_this_machine
from capstudy.systems.endpoint.settings import EndpointSettings
from capstudy.systems.prompted.answers import Answer, Fault, Question

log = logging.getLogger(__name__)

_TRANSIENT = (408, 409, 429, 500, 502, 503, 504, 529)
# The codes with which OpenAI and Azure refuse a request for its content.
_POLICIES = ("content_policy_violation", "content_filter")
_ENDINGS: Mapping[str, Fault] = {
    "length": "cut off",
    "max_tokens": "cut off",
    "model_length": "cut off",
    "content_filter": "refused",
}
# The finish reasons with which a server says that it gave up. The partial answer is not used.
_GAVE_UP = re.compile("abort|error|cancel|timeout|insufficient")
# The longest wait, in seconds. A server that asks for a longer wait has run out of quota, so the
# job ends, and can be resumed.
_LONGEST_WAIT = 600


class Client:
    def __init__(self, settings: EndpointSettings, generation: dict[str, Any]) -> None:
        self.settings, self.generation = settings, generation
        url = self.settings.url
        self._credentials = Credentials.for_server(url, self.settings.key_variable)
        # The client follows no redirect, which could take the images to a host that was not
        # announced. A server on this machine gets an explicit transport, which turns off proxies.
        self._client = httpx.Client(
            base_url=url,
            headers=self._credentials.headers,
            timeout=self.settings.timeout,
            transport=httpx.HTTPTransport() if is_this_machine(url) else None,
        )
        self._stopped, self._quiet_until = threading.Event(), 0.0

    def answer(self, questions: Sequence[Question]) -> Iterator[tuple[Question, Answer]]:
        """Yield each question with its answer, as the answers arrive.

        After a failure no new request begins, but the requests under way still yield their answers.
        """
        images = len({question.digest for question in questions})
        log.info(
            "Sending %d images to %s, in %d requests.", images, self.settings.host, len(questions)
        )
        with self._client, ThreadPoolExecutor(self.settings.concurrency) as pool:
            try:
                asked = {pool.submit(self._ask, question): question for question in questions}
                for done in as_completed(asked):
                    if not done.exception() and (answer := done.result()):
                        yield asked[done], answer
            finally:
                self._stopped.set()
        for done in asked:
            done.result()

    def _ask(self, question: Question) -> Answer | None:
        try:
            return None if self._stopped.is_set() else self._with_retries(question)
        except Exception:
            self._stopped.set()
            raise

    def _with_retries(self, question: Question) -> Answer | None:
        request = {"model": self.settings.model, "messages": self._messages(question)}
        attempt = 0
        while not self._stopped.is_set():
            if (quiet := self._quiet_until - time.monotonic()) > 0:
                self._stopped.wait(quiet)
                continue
            try:
                reply = self._client.post("chat/completions", json=request | self.generation)
                return _answer_in(reply)
            except httpx.TransportError as error:
                cause, asked = f"{type(error).__name__}: {error}", 0.0
            except _NoAnswerError as error:
                cause, asked = str(error), _retry_after(reply.headers)
                if not error.is_transient or asked > _LONGEST_WAIT:
                    wait = f"it asks to wait {asked:.0f} s; " if asked else ""
                    raise self._failure(question, wait + cause) from None
            if (attempt := attempt + 1) > self.settings.retries:
                raise self._failure(question, cause)
            wait_until = time.monotonic() + (asked or min(60, 2 ** (attempt - 2)))
            self._quiet_until = max(self._quiet_until, wait_until)
        return None

    def _messages(self, question: Question) -> list[Any]:
        """Build the chat messages for a question.

        The image is encoded anew, so that it is upright and its metadata is not sent.
        """
        image, data = load_image(question.path), io.BytesIO()
        image.thumbnail((self.settings.image_size, self.settings.image_size))
        image.info.clear()
        image.save(data, "JPEG", quality=95, subsampling=0)
        url = f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": url}},
            {"type": "text", "text": question.prompt},
        ]
        return [{"role": "user", "content": content}]

    def _failure(self, question: Question, cause: str) -> InputError:
        cause = clean_text(self._credentials.hidden_in(cause))[:300]
        return InputError(
            f"{self.settings.host} gave no answer for {question.path} ({cause}). "
            f"{self._credentials.origin}.\n"
            "The answers so far are stored, and running again asks for the others only."
        )


class _NoAnswerError(Exception):
    def __init__(self, cause: str, is_transient: bool) -> None:
        super().__init__(cause)
        self.is_transient = is_transient


def _answer_in(reply: httpx.Response) -> Answer:
    if not reply.is_success:
        if (code := _error_code(reply)) in _POLICIES:
            return Answer("", "refused")
        is_transient = reply.status_code in _TRANSIENT and code != "insufficient_quota"
        raise _NoAnswerError(f"status {reply.status_code}: {reply.text}", is_transient)
    try:
        choice = reply.json()["choices"][0]
        if _GAVE_UP.search(ending := choice.get("finish_reason") or "") or choice.get("error"):
            raise _NoAnswerError(f"its answer ended with '{ending}'", is_transient=True)
        if refusal := choice["message"].get("refusal"):
            return Answer(storable(refusal), "refused")
        return Answer(storable(choice["message"].get("content") or ""), _ENDINGS.get(ending, ""))
    except (AttributeError, LookupError, TypeError, ValueError):
        cause = "its reply is no chat completion; check url"
        raise _NoAnswerError(cause, is_transient=False) from None


def _error_code(reply: httpx.Response) -> object:
    with suppress(LookupError, TypeError, ValueError):
        return reply.json()["error"]["code"]
    return None


def _retry_after(headers: Mapping[str, str]) -> float:
    """Read the seconds to wait from the Retry-After header, which holds seconds or a date."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0
