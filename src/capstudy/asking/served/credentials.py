"""Which secrets a server is given.

By default OpenAI's key goes to OpenAI alone. Any other server gets a key only if `key_variable`
names one.
"""

import os
from ipaddress import ip_address
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from capstudy.errors import InputError

_OPENAI_HOST, _OPENAI_KEY = "api.openai.com", "OPENAI_API_KEY"
# These headers say which of an account's organisations and projects pays.
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Credentials(NamedTuple):
    variable: str | None
    key: str
    headers: dict[str, str]

    @classmethod
    def for_server(cls, url: str, key_variable: str | None) -> Self:
        address = urlsplit(url)
        # OpenAI has regional hosts too, such as eu.api.openai.com.
        is_openai = f".{address.hostname}".endswith(f".{_OPENAI_HOST}")
        variable = key_variable or (_OPENAI_KEY if is_openai else None)
        key = os.environ.get(variable, "").strip() if variable else ""
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds characters that no key has.")
        if key and address.scheme != "https" and not is_this_machine(url):
            raise InputError(
                f"The key in {variable} would go to {address.netloc} unencrypted. Use an https:// "
                "url or an SSH tunnel to localhost, or leave out key_variable if no key is needed."
            )
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        for header, name in _OPENAI_HEADERS.items() if key and is_openai else ():
            headers |= {header: value} if (value := os.environ.get(name)) else {}
        return cls(variable, key, headers)

    @property
    def origin(self) -> str:
        """Where the key came from, for a message."""
        if not self.variable:
            return "No key was sent; if the server needs one, name its variable as key_variable"
        return f"The key came from {self.variable}" if self.key else f"{self.variable} is not set"

    def hidden_in(self, text: str) -> str:
        """Mask the key in a text, because a server may repeat the key in an error message."""
        return text.replace(self.key, "[key]") if self.key else text


def is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"
