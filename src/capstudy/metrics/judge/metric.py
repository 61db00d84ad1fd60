"""The mean of a model's ratings, over the captions that got one."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from capstudy.data.image import Image
from capstudy.errors import InputError
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.judge.rating import Rater, Ratings
from capstudy.metrics.metric import Floats
from capstudy.metrics.resources import ResourceMetric, Resources, check_readable


class Judge(ResourceMetric):
    keys = BUILT_IN["judge"].titles

    def __init__(self, images: Sequence[Image], resources: Resources) -> None:
        super().__init__(images, resources)
        self._ratings: Ratings
        if resources.judge is not None and not isinstance(resources.judge, Mapping):
            self._ratings = resources.judge
            return
        named = {"model": str(resources.models["judge"])} if "judge" in resources.models else {}
        if not (given := {**(resources.judge or {}), **named}):
            raise InputError(
                "The metric judge needs a model. Give --model judge=NAME for one that runs here, "
                "or its settings as --judge FILE, or `judge` from Python."
            )
        self._ratings = rater = Rater.outside_a_study(given, resources.device)
        if rater.settings.references and not all(image.references for image in images):
            raise InputError("The judge is set to see the references. Give --references.")
        check_readable([image.path for image in images if image.path])

    def signature(self) -> dict[str, str]:
        return dict(self._ratings.signature)

    def foresee(self, systems: Sequence[Sequence[str]]) -> None:
        self._ratings.of(list(chain(*systems)), [*self.images] * len(systems))

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        """Return a row a caption: its rating, whether it has one, and whether that is expected."""
        ratings = self._ratings.of(captions, images)
        rows = [(each.share or 0, each.share is not None, each.is_expected) for each in ratings]
        return np.array(rows, np.float64)

    def extras(self, captions: Sequence[str]) -> dict[str, Any]:
        reasons = [rating.reason for rating in self._ratings.of(captions, self.images)]
        return {"reasons": reasons} if any(reasons) else {}

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        with np.errstate(invalid="ignore"):
            return {"judge": 100 * totals[..., 0] / totals[..., 1]}

    @classmethod
    def notes(cls, rows: Floats) -> list[str]:
        rated, expected = rows[:, 1:].sum(axis=0).astype(int)
        notes = ["These ratings are a model's, and not people's."]
        if unrated := len(rows) - rated:
            notes.append(
                f"{unrated:,} of {len(rows):,} captions got no rating that could be read, and are "
                "left out of the mean."
            )
        if expected:
            notes.append(f"{expected:,} ratings are expected values under its probabilities.")
        return notes
