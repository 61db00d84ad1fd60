"""The key-value cache of search, in which hypotheses share the rows of their common prefix.

A hypothesis holds only the numbers of its rows, so reordering a beam copies no keys or values.
"""

from torch import Tensor


class Cache:
    """One layer's keys and values, side by side: a row for each word that a hypothesis has read."""

    def __init__(self, empty: Tensor) -> None:
        """`empty` is (0, 2 * width). Only the first `length` of the `rows` are ever in use."""
        self.rows, self.length = empty, 0

    def extend(self, rows: Tensor) -> None:
        start, self.length = self.length, self.length + len(rows)
        if self.length > len(self.rows):
            earlier, self.rows = self.rows[:start], rows.new_empty(2 * self.length, rows.shape[1])
            self.rows[:start] = earlier
        self.rows[start : self.length] = rows
