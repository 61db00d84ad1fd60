"""Runs a user's metric, and checks all that it returns."""

from collections.abc import Mapping, Sequence

import numpy as np

from capstudy.data.image import Image
from capstudy.errors import first_few
from capstudy.metrics.catalogue import METRICS
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.metric import Floats, Metric
from capstudy.registry import PluginError, plugin_errors


class Plugin:
    def __init__(self, info: MetricInfo, metric: type[Metric]) -> None:
        self.info, self.target = info, METRICS.target(info.name)
        self._averages = metric.scores is Metric.scores
        with plugin_errors(self.target, "could not be created"):
            self._metric = metric()

    def statistics(self, captions: Sequence[str], images: Sequence[Image]) -> Floats:
        try:
            returned = self._metric.statistics(list(captions), list(images))
        except (Exception, SystemExit):
            with plugin_errors(self.target, f"failed{self._failing_image(captions, images)}"):
                raise
        with plugin_errors(self.target, "returned statistics that are not an array of numbers"):
            rows = np.array(returned, np.float64)
        shape, rows = rows.shape, rows[:, None] if rows.ndim == 1 else rows
        width = len(self.info.titles) if self._averages else max((1, *rows.shape[1:2]))
        if rows.shape != (len(captions), width):
            raise PluginError(
                f"{self.target} returned statistics of shape {shape}, not {len(captions), width}: "
                "a row for each caption and, unless it defines `scores`, a column for each key."
            )
        if faulty := [images[int(row)].id for row in np.flatnonzero(~np.isfinite(rows).all(1))]:
            raise PluginError(
                f"{self.target} returned statistics that are not finite for image "
                f"{first_few(faulty)}."
            )
        return np.column_stack([rows, np.ones(len(rows))]) if self._averages else rows

    def scores(self, totals: Floats) -> dict[str, Floats]:
        """Run the metric's formula on summed statistics, and check what it returns.

        A score is NaN where the totals do not define it, as after a division by zero.
        """
        with plugin_errors(self.target, "failed in `scores`"), np.errstate(all="ignore"):
            returned = self._metric.scores(totals.copy())
            if not isinstance(returned, Mapping) or returned.keys() != self.info.titles.keys():
                found = list(returned) if isinstance(returned, Mapping) else type(returned).__name__
                raise PluginError(
                    f"{self.target} must return a dictionary with its keys "
                    f"{list(self.info.titles)} from `scores`, not {found}."
                )
            scores = {key: np.asarray(returned[key], np.float64) for key in self.info.titles}
        for key, score in scores.items():
            if score.shape != totals.shape[:-1]:
                raise PluginError(
                    f"{self.target} returned '{key}' in shape {score.shape} for totals of shape "
                    f"{totals.shape}. Take a column of the totals as totals[..., column]."
                )
        return {key: np.where(np.isfinite(score), score, np.nan) for key, score in scores.items()}

    def check_scores(self, rows: Floats) -> None:
        """Try the formula on these statistics, so that a fault shows before they are stored."""
        self.scores(rows)
        for key, score in self.scores(rows.sum(axis=0)).items():
            if np.isnan(score):
                raise PluginError(f"{self.target} returned a score '{key}' that is not finite.")

    def _failing_image(self, captions: Sequence[str], images: Sequence[Image]) -> str:
        """Bisect a batch that failed, to name an image on which the metric also fails alone."""

        def fails(rows: range) -> bool:
            try:
                self._metric.statistics([captions[i] for i in rows], [images[i] for i in rows])
            except (Exception, SystemExit):
                return True
            return False

        rows = range(len(images))
        while half := len(rows) // 2:
            rows = rows[:half] if fails(rows[:half]) else rows[half:]
        return f" on image {images[rows[0]].id}" if fails(rows) else ""
