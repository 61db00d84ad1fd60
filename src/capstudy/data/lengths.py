"""The default of `max_length`, which follows the training captions."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from capstudy.settings import Model

# The default that the settings classes declare, which suits COCO and Flickr.
SHORT = 20


def fitting_length(lengths: Sequence[int]) -> int:
    """Return a `max_length` that suits captions of these lengths.

    The result is 20 if nine captions in ten fit in 20 words. Otherwise it is the smallest multiple
    of ten that holds 99 captions in 100.
    """
    if not len(lengths) or np.quantile(lengths, 0.9) <= SHORT:
        return SHORT
    return 10 * math.ceil(np.quantile(lengths, 0.99) / 10)


def with_max_length(settings: Model, length: int) -> Model:
    """Return the settings with `length` for each `max_length` that the study file does not set."""
    changes: dict[str, object] = {}
    for name, value in settings:
        if name == "max_length" and name not in settings.model_fields_set:
            changes[name] = length
        elif isinstance(value, BaseModel):
            changes[name] = with_max_length(value, length)
    return settings.model_copy(update=changes) if length != SHORT else settings
