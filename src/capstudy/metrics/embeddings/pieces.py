"""Divides a text that is too long for a model's window."""

import re
from collections.abc import Callable

# The places at which a text is divided, from the best to the worst: after a sentence, after a word,
# and anywhere.
_BREAKS = (re.compile(r"[.!?]\s+|[\u3002\uff01\uff1f]"), re.compile(r"\s+"), re.compile("."))


def pieces(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a text until every piece fits. Halving leaves no short remainder at the end."""
    if len(text) < 2 or fits(text):
        return [text]
    places = ([match.end() for match in each.finditer(text.rstrip()[:-1])] for each in _BREAKS)
    middle = min(next(filter(None, places)), key=lambda place: abs(2 * place - len(text)))
    halves = filter(None, (text[:middle].strip(), text[middle:].strip()))
    return [piece for half in halves for piece in pieces(half, fits)]
