"""Patterns for the errors that Devlin et al. describe (section 4), on tokenized English captions.

A pattern is no parser: it misses some errors and flags some sound captions.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_PLACE_OF_IT = re.compile(
    r" (?:on top of|in front of|next to|inside of|on|in|behind|under|near|around|beside)"
    r" (?:it|them)\b"
)
_OWNS = re.compile(r"\b(?:with|has|have|having|holds?|holding)\b")
_NOUN_PHRASE = re.compile(r"^\w|(?<= )(?<!of )(?:a|an|the|his|her|its|their|some|two|three)\b")
_SAID_AGAIN = re.compile(
    r"(?<!\S)((?:a|an|the) (?:\S+ ){0,5}?\S+) and \1(?!\S)"
    r"|(?<!\S)(?!(?:over|round|around|again|more|on|up) )(\S+) and \2(?!\S)"
)
_MALE = re.compile(
    r"\b(?:man|men|boys?|guys?|males?|gentleman|father|son|player|person|child|dogs?|cats?)\b"
)
_FEMALE = re.compile(
    r"\b(?:woman|women|girls?|lady|ladies|females?|mother|daughter|player|person|child|dogs?|cats?)\b"
)
_LOOSE_END = re.compile(r"(?<!\S)(?:a|an|the|and|of|with|to|at|is|are|his|their|its|while)$")


def dangling_pronoun(caption: str) -> bool:
    """Match `a bird perched on top of it`, where `it` has only the subject to refer to."""
    if not (found := _PLACE_OF_IT.search(caption)):
        return False
    before = caption[: found.start()]
    return not _OWNS.search(before) and len(_NOUN_PHRASE.findall(before)) == 1


def repeated_attribute(caption: str) -> bool:
    return bool(_SAID_AGAIN.search(caption))


def wrong_gender(caption: str) -> bool:
    """Match a pronoun of one gender in a caption where everyone named is of the other."""
    words, male, female = set(caption.split()), _MALE.search(caption), _FEMALE.search(caption)
    return bool(
        ("her" in words and male and not female) or (words & {"his", "him"} and female and not male)
    )


def unfinished(caption: str) -> bool:
    return bool(_LOOSE_END.search(caption))


class Pattern(NamedTuple):
    title: str
    example: str
    matches: Callable[[str], bool]

    def matching(self, captions: Iterable[str]) -> list[bool]:
        return list(map(self.matches, captions))


PATTERNS = {
    "dangling_pronoun": Pattern(
        "Dangling pronoun", "a bird perched on top of it", dangling_pronoun
    ),
    "repeated_attribute": Pattern("Repeated attribute", "a tie and a tie", repeated_attribute),
    "wrong_gender": Pattern("Wrong gender", "a boy with a brush in her mouth", wrong_gender),
    "unfinished": Pattern("Unfinished", "a dog runs with a", unfinished),
}
