"""Each system's scores on the bins of visual overlap with training (Devlin et al., Table 7)."""

import numpy as np
import pandas as pd

from capstudy.analysis.overlap import equal_bins, extremes
from capstudy.analysis.results import Results
from capstudy.analysis.stored import OVERLAP_SCORES
from capstudy.store.atomic import StrPath
from capstudy.store.tables import write_table
from capstudy.study.plan import Plan


def dependencies(plan: Plan) -> list[str]:
    scores = (plan.paths.scores(system.name, "test") for system in plan.rows)
    return [plan.paths.neighbours("test"), *scores]


def write_binned_scores(results: Results, path: StrPath) -> None:
    overlaps, settings, records = results.overlap(), results.study.overlap, []
    bins = {"whole": np.arange(len(overlaps)), **extremes(overlaps, settings.share)}
    bins |= {str(n): rows for n, rows in enumerate(equal_bins(overlaps, settings.curve_bins), 1)}
    for system in results.plan.rows:
        whole = results.statistics(results.paths.scores(system.name, "test"), with_plugins=True)
        for name, rows in bins.items():
            part, where = whole.subset(rows), (system.name, name, len(rows), overlaps[rows].mean())
            scores, intervals = part.scores(), part.intervals()
            records += [(*where, key, score, *intervals[key]) for key, score in scores.items()]
    columns = ["system", "bin", "images", "mean_cosine", "metric", "score", "low", "high"]
    write_table(path, pd.DataFrame(records, columns=columns), OVERLAP_SCORES)
