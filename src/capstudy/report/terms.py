"""A glossary's lines on systems and measures, for readers who know no paper of the field."""

from typing import TYPE_CHECKING, NamedTuple

from capstudy.metrics.catalogue import BUILT_IN

if TYPE_CHECKING:
    from capstudy.systems.base import StudySystem


class Term(NamedTuple):
    title: str
    # The rest of a sentence that begins with the title.
    meaning: str


# The measures that are no metric's scores.
_MEASURES = {
    "perplexity": "measures how surprised a model is by the captions that people wrote. Lower is "
    "better",
    "seen_in_training": "is the share of captions that equal a training caption",
    "unique": "are the distinct captions, as a share of all",
    "dangling_pronoun": "is the share of captions like \u201ca bird on top of it\u201d",
    "repeated_attribute": "is the share of captions like \u201ca tie and a tie\u201d",
    "better": "is the share of images on which judges prefer the caption to a person's",
    "better_or_equal": "is the share of images on which judges find the caption at least as good "
    "as a person's",
    "preference": "is the share of images on which judges prefer the caption, with an equal "
    "counted as half",
    "m1": "is the share of captions that judges rate as at least as good as people's",
    "m2": "is the share of captions that judges take for a person's",
}


def measure_terms(key: str, title: str) -> list[Term]:
    """Return the glossary's terms for a measure. A user's metric has none."""
    if key in _MEASURES:
        return [Term(title.removesuffix(", %"), _MEASURES[key])]
    metrics = (metric for metric in BUILT_IN.values() if key in metric.titles)
    terms = (Term(*entry) for metric in metrics for entry in metric.meanings.items())
    return [term for term in terms if title.startswith(term.title)]


def system_terms(system: "StudySystem") -> list[Term]:
    """Return a term for each model of which the system is made."""
    terms = [Term(part.title, part.explanation()[0]) for part in system.parts or [system]]
    if system.name.endswith("+length"):
        terms.append(Term("+length", "adds a bonus for longer captions, tuned on validation"))
    return [term for term in terms if term.meaning]
