"""The objects that an English caption names, by CHAIR's synonyms (Rohrbach et al. 2018)."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from capstudy.data.readers.reader import InputFile
from capstudy.errors import InputError
from capstudy.store.atomic import StrPath
from capstudy.store.cache import cache_folder
from capstudy.store.fetching import fetch

ADDRESS = "https://raw.githubusercontent.com/LisaAnne/Hallucination/master/data/synonyms.txt"
SHA256 = "b685537b36fe21b791c87151b96a991ceb582edff19f3da204dcc7a7905502f2"

# A token is a word with its hyphens, or a punctuation mark. Keeping the marks stops "hot, dog" from
# matching "hot dog".
_TOKEN = re.compile(r"\w+(?:-\w+)*|\S")
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"))
_TAKE_ES = ("s", "x", "ch", "sh", "o")
_IRREGULAR = {"geese": "goose", "mice": "mouse", "grandchildren": "grandchild"}
# OPERA's scorer, which is behind today's published figures, also reduces verbs to their lemmas.
_VERBS = {
    **{f"{sport}ing": sport for sport in ("ski", "skateboard", "snowboard", "surfboard")},
    **{"biking": "bike", "bicycling": "bicycle", "seated": "seat", "tied": "tie", "tying": "tie"},
}
_ANIMALS = (
    *("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"),
    *("animal", "cub"),
)
# Each of these pairs of words counts as a single mention of the word that it maps to.
_PAIRS = {
    **{(age, animal): animal for age in ("baby", "adult") for animal in _ANIMALS},
    **{("passenger", vehicle): vehicle for vehicle in ("jet", "train")},
    ("toilet", "seat"): "toilet",
    ("train", "track"): "track",
}


class Mention(NamedTuple):
    """`caption[start:stop]` names an object of this class."""

    start: int
    stop: int
    name: str


class Synonyms:
    """`classes` gives the class of each name, which is one word or several, in lower case."""

    def __init__(self, classes: Mapping[str, str]) -> None:
        self.classes = classes
        self._phrases: dict[tuple[str, ...], str | None] = {
            **{pair: classes.get(word) for pair, word in _PAIRS.items()},
            **{tuple(_TOKEN.findall(name)): class_name for name, class_name in classes.items()},
        }
        self._longest = max(map(len, self._phrases))
        words = {word for phrase in self._phrases for word in phrase}
        plurals = {
            word.removesuffix(singular) + plural: word
            for word in sorted(words)
            for plural, singular in _PLURALS
            if word.endswith(singular) and (plural != "es" or word.endswith(_TAKE_ES))
        }
        forms = plurals | _IRREGULAR | _VERBS
        self._lemmas = {form: word for form, word in forms.items() if form not in words}

    def mentions(self, caption: str) -> list[Mention]:
        """Find the objects that a caption names, from left to right, longest name first.

        A name that is repeated counts each time.
        """
        tokens = list(_TOKEN.finditer(caption))
        words = [self._lemmas.get(word, word) for word in (token[0].lower() for token in tokens)]
        found, at = [], 0
        while at < len(words):
            phrases = (tuple(words[at : at + size]) for size in range(self._longest, 1, -1))
            phrase = next(
                (candidate for candidate in phrases if candidate in self._phrases), (words[at],)
            )
            name = self._phrases.get(phrase)
            # In a caption that mentions a toilet, "seat" does not count as a chair.
            if name and not (phrase == ("seat",) and "toilet" in words):
                found.append(Mention(tokens[at].start(), tokens[at + len(phrase) - 1].end(), name))
            at += len(phrase)
        return found


def read_synonyms(path: StrPath | None = None) -> Synonyms:
    """Read a file of synonyms, by default CHAIR's.

    Each line holds a class and then its other names, separated by commas.
    """
    file = InputFile(_fetched() if path is None else Path(path))
    if file.json is not None:
        raise InputError(f"{file.path} is JSON; write each class and its synonyms on one line.")
    classes: dict[str, str] = {}
    for number, line in enumerate(file.lines, 1):
        cells = (" ".join(cell.replace('"', "").split()) for cell in re.split("[,;\t]", line))
        names = [cell.lower() for cell in cells if cell]
        for name in names:
            if classes.setdefault(name, names[0]) != names[0]:
                raise InputError(
                    f"{file.path}, line {number}: '{name}' already stands for {classes[name]}; "
                    "list it once."
                )
    return Synonyms(classes)


def _fetched() -> Path:
    try:
        return fetch(ADDRESS, cache_folder() / "chair-synonyms.txt", SHA256)
    except (OSError, ValueError) as error:
        raise InputError(
            f"CHAIR's synonyms could not be fetched from {ADDRESS} ({error}).\n"
            "Give a copy: --synonyms in `capstudy score`, evaluation.synonyms in a study."
        ) from error
