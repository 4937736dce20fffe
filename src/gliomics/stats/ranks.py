"""Ranks of many rows. SciPy's `rankdata` gives the same, but its stable sort takes several times as long."""

import numpy as np
from numba import njit


def average_ranks(rows: np.ndarray) -> np.ndarray:
    """From 1, within each row of a matrix that has no NaN. Ties share their average rank."""
    rows = np.ascontiguousarray(rows, dtype=float)
    return _share_ties(rows, rows.argsort(axis=1))


@njit(cache=True)
def _share_ties(rows: np.ndarray, orders: np.ndarray) -> np.ndarray:
    ranks = np.empty(rows.shape)
    for row in range(len(rows)):
        values, order, start = rows[row], orders[row], 0
        for end in range(1, len(order) + 1):
            if end == len(order) or values[order[end]] != values[order[start]]:
                for place in range(start, end):
                    ranks[row, order[place]] = (start + end + 1) / 2
                start = end
    return ranks
