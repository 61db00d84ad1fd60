"""What METEOR knows of single words: function words, stems and WordNet synsets."""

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
def _wordnet() -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each word's synsets, and each irregular form's base forms."""
    lines = listed_words("synonym/english.synsets")
    synsets = dict(zip(lines[::2], lines[1::2], strict=True))
    bases: dict[str, list[str]] = {}
    lines = listed_words("synonym/english.exceptions")
    for base, forms in zip(lines[::2], lines[1::2], strict=True):
        for form in forms.split():
            bases.setdefault(form, []).append(base)
    return synsets, bases


def synsets(word: str) -> list[int]:
    """The synsets of a word and of its base forms, in ascending order."""
    known, irregular = _wordnet()
    forms = [word, *irregular.get(word, ())]
    if len(forms) == 1 and len(word) > 2 and word.endswith(_SUFFIXES) and not word.endswith("ss"):
        for suffix, ending in _DETACHMENTS:
            if word.endswith(suffix) and (base := word[: -len(suffix)] + ending) in known:
                forms.append(base)
                break
    return sorted({int(synset) for form in forms for synset in known.get(form, "").split()})
