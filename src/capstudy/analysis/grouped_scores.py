"""Each system's scores on the test images that have each value of a column."""

import numpy as np
import pandas as pd

from capstudy.analysis.results import Results
from capstudy.analysis.stored import GROUP_SCORES
from capstudy.store.atomic import StrPath
from capstudy.store.tables import write_table
from capstudy.study.plan import Plan


def dependencies(plan: Plan) -> list[str]:
    return [plan.paths.images(), *(plan.paths.scores(row.name, "test") for row in plan.rows)]


def write_grouped_scores(results: Results, path: StrPath) -> None:
    records, undefined = [], (np.nan, np.nan)
    groups = {
        (column, value): np.isin(results.test_ids, images)
        for column, by_value in results.plan.groups.items()
        for value, images in by_value.items()
    }
    for system in results.plan.rows:
        whole = results.statistics(results.paths.scores(system.name, "test"), with_plugins=True)
        for group, rows in groups.items():
            part = whole.subset(rows)
            where, intervals = (*group, part.images, system.name), part.intervals()
            scores = part.scores().items()
            records += [
                (*where, key, score, *intervals.get(key, undefined)) for key, score in scores
            ]
    columns = ["column", "value", "images", "system", "metric", "score", "low", "high"]
    write_table(path, pd.DataFrame(records, columns=columns), GROUP_SCORES)
