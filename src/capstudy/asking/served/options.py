"""The options of a request. Those that the user did not choose adapt to what the server takes."""

import logging
import threading
from collections.abc import Collection, Mapping
from typing import Any

log = logging.getLogger(__name__)

# OpenAI's reasoning models take only the newer name for the limit, and Ollama heeds only the older.
_OLDER, _NEWER = "max_tokens", "max_completion_tokens"
# Our own limit grows by this factor, up to the largest, for a model that reasons before it answers.
_GROWTH, _LARGEST_LIMIT = 8, 16_384


class Options:
    """`current` is what the next request sends. `chosen` names the options that the user set.

    Each method is given the options that a request `sent`, since another thread may have changed
    them meanwhile. It returns whether that request should be made again.
    """

    def __init__(self, generation: Mapping[str, Any], chosen: Collection[str]) -> None:
        self.current, self._lock = dict(generation), threading.Lock()
        if _NEWER in self.current:
            limit = self.current.pop(_NEWER)
            self.current[_OLDER if _OLDER in self.current else _NEWER] = limit
        self._chosen = {*chosen, *((_OLDER, _NEWER) if {_OLDER, _NEWER} & {*chosen} else ())}

    def yield_to(self, complaint: str, sent: Mapping[str, Any]) -> bool:
        """Rename or drop the option that a server's complaint names."""
        complaint = complaint.lower()
        if _OLDER in sent and _NEWER in complaint and "support" in complaint:
            return self._change(sent, [_OLDER], {_NEWER: sent[_OLDER]})
        for name in ("temperature", "logprobs"):
            if name in complaint and name in sent and not {name, f"top_{name}"} & self._chosen:
                return self._change(sent, [name, f"top_{name}"], {})
        return False

    def make_room(self, sent: Mapping[str, Any]) -> bool:
        """Raise the limit of tokens, after a model has spent all of it on reasoning."""
        name = _NEWER if _NEWER in sent else _OLDER
        if name in self._chosen or sent.get(name, _LARGEST_LIMIT) >= _LARGEST_LIMIT:
            return False
        return self._change(sent, [], {name: _GROWTH * sent[name]})

    def _change(self, sent: Mapping[str, Any], dropped: list[str], added: dict[str, Any]) -> bool:
        with self._lock:
            if sent is self.current:
                self.current = {k: value for k, value in sent.items() if k not in dropped} | added
                log.info("To suit the server, the options are now %s.", self.current)
        return True
