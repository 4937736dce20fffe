"""Recursive feature elimination with a linear SVM, on a Gram matrix that is updated and never rebuilt."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg.blas import dsyrk

from gliomics.survival.svm import TOLERANCE, solve_dual, submatrix


@dataclass(frozen=True)
class Hyperplane:
    """An SVM on the features at the positions `kept`. `decisions` covers every patient, trained on or not.

    Decision values leave out the intercept, and so are measured from the mean patient. At a low cost the intercept is
    not unique, and would differ between folds by more than the patients do.
    """

    kept: np.ndarray
    weights: np.ndarray
    decisions: np.ndarray


def subset_sizes(features: int, drop: float, fewest: int) -> list[int]:
    """From all the features down to `fewest`, dropping the share `drop` (and at least one) at each step."""
    sizes = [features]
    while sizes[-1] > fewest:
        sizes.append(max(fewest, sizes[-1] - max(1, round(drop * sizes[-1]))))
    return sizes


class Elimination:
    """The z-scores of some patients, and their Gram matrix, which every classifier, fold and cost shares."""

    def __init__(self, z_scores: np.ndarray) -> None:
        self._columns = np.ascontiguousarray(z_scores.T, dtype=float)
        self._gram = self._columns.T @ self._columns

    def path(
        self, case: np.ndarray, weight: np.ndarray, cost: float, sizes: list[int], tolerance: float = TOLERANCE
    ) -> Iterator[Hyperplane]:
        """An SVM for each size, each on the features of largest absolute weight in the one before.

        A patient of weight zero is left out, and each class gets half of the total weight. With m features the
        SVM's C is cost / m, so that one cost regularises every subset alike.
        """
        used = np.flatnonzero(weight)
        case, weight = case[used], weight[used]
        bound = cost * weight * len(used) / 2 / np.where(case, weight @ case, weight @ ~case)
        sign, lower, upper = np.where(case, 1.0, -1.0), np.where(case, 0.0, -bound), np.where(case, bound, 0.0)
        gram, kept = submatrix(self._gram, used, used), np.arange(len(self._columns))
        dual, weights = np.zeros(len(used)), np.empty(0)
        for size in sizes:
            if size < len(kept):
                order = np.argsort(-np.abs(weights), kind="stable")
                dropped, kept = submatrix(self._columns, kept[order[size:]], used), np.sort(kept[order[:size]])
                dsyrk(-1.0, dropped.T, 1.0, gram.T, overwrite_c=True)  # in place, on the lower triangle
                _mirror(gram)
            solve_dual(gram, 1 / size, lower, upper, dual, sign - gram @ dual / size, tolerance)
            of_everyone = np.zeros(len(self._gram))
            of_everyone[used] = dual / size
            weights, decisions = _primal(self._columns, kept, of_everyone)
            yield Hyperplane(kept, weights, decisions)


@njit(cache=True)
def _mirror(gram: np.ndarray) -> None:
    """Copy the lower triangle to the upper, in strips that stay in the cache."""
    for start in range(0, len(gram), 8):
        for j in range(start, len(gram)):
            for i in range(start, min(start + 8, j)):
                gram[i, j] = gram[j, i]


@njit(cache=True, fastmath={"reassoc", "contract"})
def _primal(columns: np.ndarray, kept: np.ndarray, dual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """w_j = sum_i dual_i x_ij for the kept features, and each patient's w.x, from feature x patient values."""
    weights, decisions = np.empty(len(kept)), np.zeros(len(dual))
    for position, feature in enumerate(kept):
        column, total = columns[feature], 0.0
        for i in range(len(dual)):
            total += column[i] * dual[i]
        for i in range(len(dual)):
            decisions[i] += total * column[i]
        weights[position] = total
    return weights, decisions
