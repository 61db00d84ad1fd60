"""The default of `max_length`, which follows the training captions."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from capstudy.settings import Model

# The default of the settings themselves, which suits COCO and Flickr.
SHORT = 20


def fitting_length(lengths: Sequence[int]) -> int:
    """20 if nine captions in ten fit in that, and otherwise a round length that holds 99 in 100."""
    if np.quantile(lengths, 0.9) <= SHORT:
        return SHORT
    return 10 * math.ceil(np.quantile(lengths, 0.99) / 10)


def with_max_length(settings: Model, length: int) -> Model:
    """The settings, with this length for each `max_length` that the study file leaves open."""
    changes: dict[str, object] = {}
    for name, value in settings:
        if name == "max_length" and name not in settings.model_fields_set:
            changes[name] = length
        elif isinstance(value, BaseModel):
            changes[name] = with_max_length(value, length)
    return settings.model_copy(update=changes) if length != SHORT else settings
