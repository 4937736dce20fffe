"""Cross-validated SVMs for every number of features and every point of a grid: tens of thousands of small fits."""

import numpy as np
from numba import njit

from gliomics.survival.svm import TOLERANCE, intercept, solve_dual


def held_out_decisions(
    kernel: np.ndarray, positive: np.ndarray, folds: np.ndarray, costs: np.ndarray, tolerance: float = TOLERANCE
) -> np.ndarray:
    """Cost by patient: the decision value of the SVM fitted without the patient's fold. `costs` must rise.

    Each class's cost is scaled by n / (2 n_class), so that both count equally.
    """
    return _cross_validate(kernel, np.where(positive, 1.0, -1.0), folds, costs, tolerance)


@njit(cache=True)
def _cross_validate(
    kernel: np.ndarray, sign: np.ndarray, folds: np.ndarray, costs: np.ndarray, tolerance: float
) -> np.ndarray:
    """A test patient's box is [0, 0], so the one kernel serves every fold, and their residual gives their decision."""
    decisions = np.zeros((len(costs), len(sign)))
    for fold in range(folds.max() + 1):
        training = folds != fold
        positives, negatives = training & (sign > 0), training & (sign < 0)
        upper = positives * (training.sum() / (2 * positives.sum()))
        lower = negatives * (-training.sum() / (2 * negatives.sum()))
        # The solution for one cost is a feasible start for the next.
        beta, residual = np.zeros(len(sign)), sign.copy()
        for position, cost in enumerate(costs):
            least, most = cost * lower, cost * upper
            solve_dual(kernel, 1.0, least, most, beta, residual, tolerance)
            bias = intercept(least, most, beta, residual)
            for patient in range(len(sign)):
                if not training[patient]:
                    decisions[position, patient] = sign[patient] - residual[patient] + bias
    return decisions
