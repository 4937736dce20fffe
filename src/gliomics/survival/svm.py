"""The soft-margin SVM on a Gram matrix, by sequential minimal optimisation from a warm start.

Pairs are chosen as in "Working set selection using second order information for training support vector machines".
"""

import numpy as np
from numba import njit

TOLERANCE = 1e-3  # LIBSVM's stopping rule and default
_LEAST_CURVATURE = 1e-12
_SHIFT = 1e6  # far above any residual
_MOST_ROUNDS, _FEWEST_STEPS, _STEPS_PER_PATIENT = 4000, 100, 10


@njit(cache=True)
def solve_dual(
    gram: np.ndarray,
    scale: float,
    lower: np.ndarray,
    upper: np.ndarray,
    dual: np.ndarray,
    residual: np.ndarray,
    tolerance: float,
) -> None:
    """Maximise y'd - d'K d / 2, where K = scale gram, with sum(d) = 0 and lower <= d <= upper.

    `dual` is a feasible start, and `residual` is y - K dual. Both are moved to the solution. A patient whose box is
    [0, 0] takes no part. Most patients soon rest at a bound, so steps on everyone alternate with steps on the others.
    """
    for _ in range(_MOST_ROUNDS):
        if _step(gram, scale, lower, upper, dual, residual, tolerance, max(len(dual) // 4, _FEWEST_STEPS)):
            return
        moving = _in_violating_pairs(lower, upper, dual, residual)
        if not 0 < len(moving) < len(dual) // 2:
            continue
        among, moved, steps = submatrix(gram, moving, moving), dual[moving], _STEPS_PER_PATIENT * len(moving)
        _step(among, scale, lower[moving], upper[moving], moved, residual[moving], tolerance, steps)
        for a, i in enumerate(moving):
            change, dual[i] = scale * (moved[a] - dual[i]), moved[a]
            for t in range(len(dual)):
                residual[t] -= change * gram[i, t]


@njit(cache=True)
def intercept(lower: np.ndarray, upper: np.ndarray, dual: np.ndarray, residual: np.ndarray) -> float:
    """The residual of the patients on the margin; if there are none, the middle of the range that is optimal."""
    free = (lower + 1e-12 < dual) & (dual < upper - 1e-12)
    return residual[free].mean() if free.any() else (residual[dual < upper].max() + residual[dual > lower].min()) / 2


@njit(cache=True)
def submatrix(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`values[np.ix_(rows, columns)]`, which numpy makes several times slower."""
    block = np.empty((len(rows), len(columns)))
    for a, i in enumerate(rows):
        for b, j in enumerate(columns):
            block[a, b] = values[i, j]
    return block


@njit(cache=True)
def _in_violating_pairs(lower: np.ndarray, upper: np.ndarray, dual: np.ndarray, residual: np.ndarray) -> np.ndarray:
    can_rise, can_fall = dual < upper, dual > lower
    highest, lowest = residual[can_rise].max(), residual[can_fall].min()
    return np.flatnonzero((can_rise & (residual > lowest)) | (can_fall & (residual < highest)))


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _step(
    gram: np.ndarray,
    scale: float,
    lower: np.ndarray,
    upper: np.ndarray,
    dual: np.ndarray,
    residual: np.ndarray,
    tolerance: float,
    steps: int,
) -> bool:
    """Raise the d_i of largest residual, and lower the d_j of largest gain (r_i - r_j)^2 / (K_ii + K_jj - 2 K_ij).

    Returns whether it converged within `steps`.
    """
    n = len(dual)
    merit, diagonal = np.empty(n), np.diag(gram).copy()
    for _ in range(steps):
        for t in range(n):
            merit[t] = residual[t] + _SHIFT if dual[t] < upper[t] else 0.0
        i = _first_largest(merit)
        top, row, own, violators = residual[i], gram[i], diagonal[i], 0
        for t in range(n):
            gap = max(top - residual[t], 0.0) if dual[t] > lower[t] else 0.0
            merit[t] = gap * gap / max(own + diagonal[t] - 2 * row[t], _LEAST_CURVATURE)
            violators += gap >= tolerance
        if not violators:
            return True
        j = _first_largest(merit)
        rise, fall = upper[i] - dual[i], dual[j] - lower[j]
        step = min((top - residual[j]) / max(scale * (own + diagonal[j] - 2 * row[j]), _LEAST_CURVATURE), rise, fall)
        dual[i] = upper[i] if step == rise else dual[i] + step
        dual[j] = lower[j] if step == fall else dual[j] - step
        other, step = gram[j], scale * step
        for t in range(n):
            residual[t] -= step * (row[t] - other[t])
    return False


@njit(cache=True, inline="always")
def _first_largest(positive: np.ndarray) -> int:
    """No value may be negative. Such floats sort as their bits do, and loops over integers vectorise."""
    bits = positive.view(np.int64)
    top, first = 0, len(bits)
    for t in range(len(bits)):
        top = max(top, bits[t])
    for t in range(len(bits)):
        first = min(first, t if bits[t] == top else len(bits))
    return first
