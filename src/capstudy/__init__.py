"""Two image-captioning studies as one Snakemake graph.

The names in `__all__` are the public API, which docs/scoring.md and docs/captioning.md describe.
Each is imported when first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from capstudy.captioner import Caption, Captioner
    from capstudy.errors import InputError
    from capstudy.metrics.comparison import compare, score
    from capstudy.metrics.metric import Metric
    from capstudy.metrics.scoring import Scorer
    from capstudy.metrics.statistics import Statistics
    from capstudy.text.tokenizer import tokenize

__version__ = "0.1.0"
__all__ = [
    "Caption",
    "Captioner",
    "InputError",
    "Metric",
    "Scorer",
    "Statistics",
    "compare",
    "score",
    "tokenize",
]

_HOMES = {
    "Caption": "captioner",
    "Captioner": "captioner",
    "InputError": "errors",
    "Metric": "metrics.metric",
    "Scorer": "metrics.scoring",
    "Statistics": "metrics.statistics",
    "compare": "metrics.comparison",
    "score": "metrics.comparison",
    "tokenize": "text.tokenizer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'capstudy' has no attribute '{name}'")
    return getattr(import_module(f"capstudy.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
