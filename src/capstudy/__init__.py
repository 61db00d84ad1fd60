"""Train, score and compare image captioners, with an interval on every claim.

The names in `__all__` are the public API, which docs/api.md describes. Each is imported when first
used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from capstudy.captioner import Caption, Captioner
    from capstudy.data.image import Image
    from capstudy.data.readers.reader import Reader
    from capstudy.errors import InputError
    from capstudy.metrics.comparison import compare, score
    from capstudy.metrics.metric import Metric
    from capstudy.metrics.scoring import Scorer
    from capstudy.metrics.statistics import Statistics
    from capstudy.settings import Settings
    from capstudy.stored_study import load_results
    from capstudy.systems.custom.interface import System
    from capstudy.systems.neural.decoder import Decoder
    from capstudy.text.tokenizer import tokenize

__version__ = "0.3.0"
__all__ = [
    "Caption",
    "Captioner",
    "Decoder",
    "Image",
    "InputError",
    "Metric",
    "Reader",
    "Scorer",
    "Settings",
    "Statistics",
    "System",
    "compare",
    "load_results",
    "score",
    "tokenize",
]

_HOMES = {
    "Caption": "captioner",
    "Captioner": "captioner",
    "Decoder": "systems.neural.decoder",
    "Image": "data.image",
    "InputError": "errors",
    "Metric": "metrics.metric",
    "Reader": "data.readers.reader",
    "Scorer": "metrics.scoring",
    "Settings": "settings",
    "Statistics": "metrics.statistics",
    "System": "systems.custom.interface",
    "compare": "metrics.comparison",
    "load_results": "stored_study",
    "score": "metrics.comparison",
    "tokenize": "text.tokenizer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'capstudy' has no attribute '{name}'")
    return getattr(import_module(f"capstudy.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
