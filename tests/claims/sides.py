import numpy as np

from capstudy.claims.intervals import Side


def side(name, *models, first=0):
    """Each model is its scores on the images from `first` on. The system's score is their mean."""
    counted = [np.column_stack([scores, np.ones(len(scores))]) for scores in models]
    rows = first + np.arange(len(models[0]))
    return Side(name, counted, lambda totals: totals[..., 0] / totals[..., 1], rows)
