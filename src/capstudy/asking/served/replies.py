"""Reads a server's reply as an answer, or says why it is none and whether asking again may help."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from capstudy.asking.answers import Answer, DigitToken
from capstudy.data.readers.decoding import storable
from capstudy.text.cleaning import clean_answers

# With these statuses a server may be objecting to just this request, and can answer the others.
_OF_ONE_REQUEST = (200, 400, 403, 413, 415, 422, 500, 502, 504, 520, 524)
_BUSY = (408, 409, 429)
# How OpenAI, Azure, Gemini, DashScope and OpenRouter say that a filter has stopped an image.
_FILTERED = re.compile(
    r"content.?(policy|filter)|prohibited.content|data.?inspection.?failed|was flagged|^safety$",
    re.IGNORECASE,
)
_CUT_OFF = ("length", "max_tokens", "model_length")
# The finish reasons with which a server says that it gave up. The partial answer is not used.
_GAVE_UP = re.compile("abort|error|cancel|timeout|insufficient")


@dataclass
class NoAnswerError(Exception):
    cause: str
    is_transient: bool
    # Whether the other requests would fail in the same way.
    is_general: bool = False
    # The seconds that the server asks its client to wait.
    wait: float = 0


class AllReasoningError(NoAnswerError):
    """The model reached its limit of tokens before it began to answer."""


def answer_in(reply: httpx.Response) -> Answer:
    try:
        body = reply.json()
    except ValueError:
        body = None
    if not reply.is_success or (isinstance(body, dict) and body.get("error")):
        return _refusal_in(reply, body)
    try:
        return _completion(body["choices"][0])
    except (AttributeError, LookupError, TypeError, ValueError):
        raise NoAnswerError("its reply is no chat completion; check url", True) from None


def _refusal_in(reply: httpx.Response, body: Any) -> Answer:
    """Return the answer of a content filter, and raise for any other error."""
    status = reply.status_code
    # Once OpenRouter has begun its reply, it can give the true status only in the body.
    with suppress(LookupError, TypeError, ValueError):
        status = int(body["error"]["code"]) if reply.is_success else status
    if status in (200, 400, 403) and _FILTERED.search(reply.text):
        return Answer("", "refused")
    is_transient = status in (200, *_BUSY) or status >= 500
    raise NoAnswerError(
        f"status {status}: {reply.text}",
        is_transient and "insufficient_quota" not in reply.text,
        status not in _OF_ONE_REQUEST,
        _retry_after(reply.headers),
    )


def _completion(choice: Any) -> Answer:
    ending = choice.get("finish_reason") or ""
    if _FILTERED.search(ending):
        return Answer("", "refused")
    if _GAVE_UP.search(ending) or choice.get("error"):
        raise NoAnswerError(f"its answer ended with '{ending}'", is_transient=True)
    message, is_cut_off = choice.get("message") or {}, ending.lower() in _CUT_OFF
    if refusal := message.get("refusal"):
        return Answer(storable(refusal), "refused")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
    if is_cut_off and not clean_answers([content])[0].text.strip():
        cause = "it spent all its tokens on reasoning; raise max_tokens under generation"
        raise AllReasoningError(cause, is_transient=False)
    if not (message or ending):
        raise ValueError("the choice is empty")
    return Answer(storable(content), "cut off" if is_cut_off else "", tuple(_digits(choice)))


def _digits(choice: Any) -> Iterator[DigitToken]:
    for entry in (choice.get("logprobs") or {}).get("content") or ():
        if any(map(str.isdigit, entry["token"])):
            chances: dict[str, float] = {}
            for other in entry.get("top_logprobs") or ():
                if re.fullmatch("[0-9]", digit := other["token"].strip()):
                    chances[digit] = chances.get(digit, 0) + math.exp(other["logprob"])
            yield storable(entry["token"]).strip(), chances


def _retry_after(headers: Mapping[str, str]) -> float:
    """Read the seconds to wait from the Retry-After header, which holds seconds or a date."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0
