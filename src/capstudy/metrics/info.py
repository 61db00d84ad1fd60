"""What tables and plans know of a metric without importing its class."""

from collections.abc import Mapping
from dataclasses import dataclass

from capstudy.citations import Work
from capstudy.store.fingerprint import fingerprint


@dataclass(frozen=True)
class MetricInfo:
    name: str
    # Each score's key, and its title in tables.
    titles: dict[str, str]
    lower_is_better: tuple[str, ...] = ()
    needs_images: bool = False
    # For a user's class, the digest of its source files.
    source: str = ""
    needs_references: bool = True
    needs_objects: bool = False
    # The roles of the pretrained models that the metric runs, as in `models.DEFAULT_MODELS`.
    models: tuple[str, ...] = ()
    # The digest of the user's modules that the metric imports, if known.
    watched: str | None = None
    watched_key: str = ""

    @property
    def label(self) -> str:
        """How a signature names the metric."""
        code = fingerprint(self.source, self.watched) if self.watched else self.source
        return f"{self.name}@{code}" if code else self.name


@dataclass(frozen=True, kw_only=True)
class BuiltInMetric(MetricInfo):
    # The class, as `module:Class` in the package `metrics`.
    target: str
    # For a glossary: the start of some scores' titles, and the rest of a sentence about them.
    meanings: Mapping[str, str]
    cites: tuple[Work, ...]
    # What a paragraph of methods calls the metric, if not by its first score's title.
    name_in_prose: str = ""
    # The scores for which every full table has a column, computed or not.
    standard: tuple[str, ...] = ()
    # Whether the class is a `ResourceMetric`, which scores only each system's test captions.
    uses_resources: bool = False
    # Whether the metric puts a question to a model for each caption, which may have a price.
    asks_a_model: bool = False
    # Whether the metric matches runs of words or characters with those of the references.
    counts_ngrams: bool = False
    # Why the metric is left blank in any language but English, if it is.
    english_only: str = ""
    # Whether the metric can score another language if the user names a multilingual model.
    takes_multilingual_model: bool = False
    # A metric that only describes captions does not rank them, so no table marks a best score.
    ranks: bool = True
    # The scores that cannot be computed from sums over images, and so have no intervals or tests.
    whole_set: tuple[str, ...] = ()
    # These scores are a percentage of the images.
    percentages: tuple[str, ...] = ()

    @property
    def runs_a_model(self) -> bool:
        return bool(self.models) or self.asks_a_model
