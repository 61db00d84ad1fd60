"""The metrics' names, their scores' keys and their titles. It imports nothing heavy."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from capstudy.errors import InputError
from capstudy.registry import PluginError, Registry, source_digest
from capstudy.store.fingerprint import fingerprint
from capstudy.store.watched import watched_digest
from capstudy.text.language import Language

if TYPE_CHECKING:
    from capstudy.metrics.metric import Metric

NameOrClass: TypeAlias = "str | type[Metric]"


@dataclass(frozen=True)
class MetricInfo:
    """What a table needs to know of a metric. `source` is the digest of a user's source files."""

    name: str
    titles: dict[str, str]
    lower_is_better: tuple[str, ...] = ()
    needs_images: bool = False
    source: str = ""
    needs_references: bool = True
    needs_objects: bool = False
    # The roles of the pretrained models that it runs, as in `models.DEFAULT_MODELS`.
    models: tuple[str, ...] = ()
    # The digest of the user's modules that it imports, if known.
    watched: str | None = None
    watched_key: str = ""

    @property
    def label(self) -> str:
        """How a signature names the metric."""
        code = fingerprint(self.source, self.watched) if self.watched else self.source
        return f"{self.name}@{code}" if code else self.name


METRICS = Registry(
    "metric",
    {
        "bleu": "capstudy.metrics.bleu:Bleu",
        "meteor": "capstudy.metrics.meteor.scorer:Meteor",
        "rouge_l": "capstudy.metrics.rouge:RougeL",
        "cider_d": "capstudy.metrics.cider:CiderD",
        "spice": "capstudy.metrics.spice:Spice",
        "chrf": "capstudy.metrics.chrf:ChrF",
        "siglip": "capstudy.embeddings.siglip:Siglip",
        "refsiglip": "capstudy.embeddings.siglip:RefSiglip",
        "clipscore": "capstudy.embeddings.clipscore:ClipScore",
        "refclipscore": "capstudy.embeddings.clipscore:RefClipScore",
        "bertscore": "capstudy.embeddings.bertscore:BertScore",
        "chair": "capstudy.metrics.chair:Chair",
        "diversity": "capstudy.metrics.diversity:Diversity",
    },
)
DEFAULT_METRICS = ("bleu", "meteor", "rouge_l", "cider_d")
# The metrics that are left blank in any other language, and why.
ENGLISH_ONLY = {
    "meteor": "METEOR's stems, synonyms and paraphrases are for English alone",
    "spice": "SPICE's parser is for English alone",
    "refsiglip": "RefSigLIP's models and weights are for English alone",
    **dict.fromkeys(("clipscore", "refclipscore"), "CLIP and its prefix are for English alone"),
    "chair": "CHAIR's synonyms and plurals are for English alone",
}
SPICE_CATEGORIES = ("object", "attribute", "relation", "color", "cardinality", "size")
# The titles stand here rather than in the classes, because importing those imports numba.
BUILT_IN = {
    name: MetricInfo(name, titles)
    for name, titles in {
        "bleu": {f"bleu_{n}": f"BLEU-{n}" for n in range(1, 5)},
        "meteor": {"meteor": "METEOR"},
        "rouge_l": {"rouge_l": "ROUGE-L"},
        "cider_d": {"cider_d": "CIDEr-D"},
        "spice": {"spice": "SPICE", **{f"spice_{own}": f"SPICE {own}" for own in SPICE_CATEGORIES}},
        "chrf": {"chrf": "chrF"},
    }.items()
}
TITLES = {key: title for info in BUILT_IN.values() for key, title in info.titles.items()}
# The scores that every full table has a column for. SPICE's categories are not among them.
STANDARD_KEYS = tuple(key for key in TITLES if not key.startswith(("spice_", "chrf")))

_DIVERSITY = {
    "caption_length": "Length, words",
    "length_spread": "Length, s.d.",
    "word_types": "Word types",
    "ttr_1": "TTR-1",
    "ttr_2": "TTR-2",
    "novel_captions": "Novel captions",
    "word_coverage": "Coverage",
}
_CHAIR = {"chair_s": "CHAIRs", "chair_i": "CHAIRi"}
# These describe captions and do not rank them, so no table marks a best one.
UNRANKED = tuple(_DIVERSITY)
# These are no function of sums over images, so they have no intervals, tests, bins or claims.
WHOLE_SET = ("word_types", "ttr_1", "ttr_2", "word_coverage")
TUNED_WITH = "The system was made with this metric's own model, so this score flatters it."
# The scores that are a percentage of the images.
PERCENTAGES = {"chair_s", "novel_captions"}
# The subclasses of `ResourceMetric`.
RESOURCE_METRICS = {
    **{
        name: MetricInfo(name, {name: title}, (), images, needs_references=said, models=models)
        for name, title, images, said, models in [
            ("siglip", "SigLIP", True, False, ("siglip",)),
            ("refsiglip", "RefSigLIP", True, True, ("siglip", "sentence")),
            ("clipscore", "CLIPScore", True, False, ("clip",)),
            ("refclipscore", "RefCLIPScore", True, True, ("clip",)),
            ("bertscore", "BERTScore", False, True, ("bertscore",)),
        ]
    },
    "chair": MetricInfo("chair", _CHAIR, (*_CHAIR,), needs_references=False, needs_objects=True),
    "diversity": MetricInfo("diversity", _DIVERSITY, needs_references=False),
}
RESOURCE_KEYS = tuple(key for info in RESOURCE_METRICS.values() for key in info.titles)
BUILT_IN |= RESOURCE_METRICS
TITLES |= {key: title for info in RESOURCE_METRICS.values() for key, title in info.titles.items()}

# The other columns of tables of scores, and the other measures that a claim can be about.
_RESERVED = (
    *("system", "study", "notes", "images", "image_id", "signature", "about", "references"),
    *("member", "split", "beam", "setting", "value", "model", "caption", "invented"),
    *("perplexity", "unique", "seen_in_training", "better", "better_or_equal", "m1", "m2"),
)
# In a CSV file, each score has further columns with these endings.
_ENDINGS = ("", "_low", "_high", "_delta", "_delta_low", "_delta_high", "_p")


def with_stand_in(names: Iterable[NameOrClass], language: Language) -> list[NameOrClass]:
    """In a language other than English, chrF stands in for METEOR, which is left blank."""
    wanted: list[NameOrClass] = [names] if isinstance(names, str | type) else list(names)
    return [*wanted, "chrf"] if "meteor" in wanted and not language.is_english else wanted


def left_blank(language: Language, models: Collection[str] = ()) -> dict[str, str]:
    """The metrics that cannot score a language, and why. `models` are roles that a user set."""
    if language.is_english:
        return {}
    return ENGLISH_ONLY | {
        name: f"the default {name} model is for English; name a multilingual one"
        for name in ("siglip", "bertscore")
        if name not in models
    }


def metrics_using(roles: Collection[str]) -> list[str]:
    """The metrics that run a model of any of these roles. Each has one score, of its own name."""
    return [name for name, info in RESOURCE_METRICS.items() if set(info.models) & set(roles)]


def diversity_note(scored: Collection[str]) -> str:
    """What a reader must know of `diversity`, given the keys that have a score."""
    note = (
        "Lengths and word types are plain counts. Word types, TTRs and coverage depend on the "
        "whole set of captions, so they have no intervals."
    )
    lacking = {
        "ttr_2": "A TTR needs 1,000 words.",
        "novel_captions": "Novel captions need the training captions.",
        "word_coverage": "Coverage needs the training captions and references.",
    }
    return " ".join([note, *(why for key, why in lacking.items() if key not in scored)])


def describe_metrics(names: Iterable[NameOrClass]) -> list[MetricInfo]:
    """Each metric once: the built-in ones in the papers' order, and then the others as given."""
    return [info for info, _ in find_metrics(names)]


def find_metrics(names: Iterable[NameOrClass]) -> list[tuple[MetricInfo, "type[Metric] | None"]]:
    """As `describe_metrics`, with each user's class. The built-in classes are not imported."""
    wanted = dict.fromkeys([names] if isinstance(names, str | type) else names)
    if not wanted:
        raise InputError(f"Name at least one metric: {', '.join(BUILT_IN)}.")
    found: list[tuple[MetricInfo, type[Metric] | None]] = [
        (info, None) for name, info in BUILT_IN.items() if name in wanted
    ]
    owners = dict.fromkeys(_RESERVED, "a column of capstudy's tables")
    owners |= {key: f"the metric {name}" for name in BUILT_IN for key in BUILT_IN[name].titles}
    for given in (given for given in wanted if given not in BUILT_IN):
        info, metric = _describe(given)
        if any(info.name == other.name for other, _ in found):
            raise PluginError(f"Two different metrics are named {info.name}; rename one class.")
        for key in info.titles:
            for other, owner in owners.items():
                if any(key == other + end or other == key + end for end in _ENDINGS):
                    raise PluginError(
                        f"{METRICS.target(info.name)} cannot have the key '{key}', because "
                        f"'{other}' is taken by {owner}."
                    )
            owners[key] = f"the metric {info.name}"
        found.append((info, metric))
    return found


def _describe(given: NameOrClass) -> tuple[MetricInfo, "type[Metric]"]:
    """Import a user's class, and check what it declares."""
    from capstudy.metrics.metric import Metric  # `capstudy score` configures numpy before this

    if isinstance(given, str):
        name, metric = given, METRICS.load(given, Metric)
    elif isinstance(given, type) and issubclass(given, Metric):
        name, metric = f"{given.__module__}:{given.__qualname__}", given
    else:
        raise InputError(f"A metric is a name or a subclass of capstudy.Metric, not {given!r}.")
    target, keys = METRICS.target(name), getattr(metric, "keys", None)
    if not (isinstance(keys, Mapping) and keys) or not all(
        isinstance(key, str) and key.isidentifier() and isinstance(title, str) and title
        for key, title in keys.items()
    ):
        raise PluginError(
            f'{target} must declare its scores and their titles, as in keys = {{"my_score": '
            '"My score"}. A key is made of letters, digits and underscores.'
        )
    inputs = ("references", "images", "objects")
    for attribute, allowed in {"lower_is_better": keys, "needs": inputs}.items():
        declared = getattr(metric, attribute)
        if not isinstance(declared, set | frozenset | list | tuple) or {*declared} - {*allowed}:
            raise PluginError(f"{target}: `{attribute}` must be a set of any of {list(allowed)}.")
    lower = tuple(key for key in keys if key in metric.lower_is_better)
    source = source_digest(metric, Metric)
    references, images, objects = (own in metric.needs for own in inputs)
    info = MetricInfo(name, dict(keys), lower, images, source, references, objects)
    return replace(info, watched=watched_digest(metric, Metric)), metric
