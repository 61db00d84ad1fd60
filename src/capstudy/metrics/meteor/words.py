"""What METEOR knows of single words: function words, stems and WordNet synsets."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from zipfile import ZipFile

from capstudy.metrics.toolkit import METEOR_JAR, toolkit_file

# WordNet's rules of detachment for nouns, verbs and adjectives, in the order tried.
_DETACHMENTS = (
    ("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"),
    ("men", "man"), ("ies", "y"),
    ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""),
    ("er", ""), ("est", ""), ("er", "e"), ("est", "e"),
)  # fmt: skip
_SUFFIXES = tuple(suffix for suffix, _ in _DETACHMENTS)


def listed_words(name: str) -> list[str]:
    """The lines of a word list in Meteor's jar."""
    with ZipFile(toolkit_file(METEOR_JAR)) as jar:
        return jar.read(name).decode().splitlines()


@cache
def function_words() -> frozenset[str]:
    return frozenset(listed_words("function/english.words"))


def stems(words: Iterable[str]) -> list[str]:
    # The package's factory function would use PyStemmer if it is installed, whose stems differ.
    from snowballstemmer.english_stemmer import EnglishStemmer

    return EnglishStemmer().stemWords(words)


@cache
def _wordnet() -> tuple[list[str], list[str]]:
    """Read WordNet's sorted words, and the synsets of each.

    They stay lists, because bisecting is quicker than building a dictionary of them all.
    """
    lines = listed_words("synonym/english.synsets")
    return lines[::2], lines[1::2]


@cache
def _irregular_forms() -> dict[str, list[str]]:
    """Each irregular form's base forms."""
    bases: dict[str, list[str]] = {}
    lines = listed_words("synonym/english.exceptions")
    for base, forms in zip(lines[::2], lines[1::2], strict=True):
        for form in forms.split():
            bases.setdefault(form, []).append(base)
    return bases


def _listed_synsets(word: str) -> list[str]:
    words, listed = _wordnet()
    place = bisect_left(words, word)
    return listed[place].split() if words[place : place + 1] == [word] else []


def synsets(word: str) -> list[int]:
    """The synsets of a word and of its base forms, in ascending order."""
    forms = [word, *_irregular_forms().get(word, ())]
    if len(forms) == 1 and len(word) > 2 and word.endswith(_SUFFIXES) and not word.endswith("ss"):
        for suffix, ending in _DETACHMENTS:
            if word.endswith(suffix) and _listed_synsets(base := word[: -len(suffix)] + ending):
                forms.append(base)
                break
    return sorted({int(synset) for form in forms for synset in _listed_synsets(form)})
