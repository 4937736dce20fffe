"""The likelihood with beta and the intercept integrated out: u ~ N(0, sigma2 I + D' diag(psi) D).

D is the problem's design and u the outcome in its basis. What lies outside the basis is N(0, sigma2) noise.
"""

import numpy as np
from numba import njit

from gliomics.bayes.lapack import cholesky, gram, solve
from gliomics.bayes.problem import Problem, Projection

ROUNDING = 1e-16


@njit(cache=True, fastmath={"reassoc", "contract"})
def kernel(design: np.ndarray, log_psi: np.ndarray) -> np.ndarray:
    """D' diag(psi) D, skipping the terms that rounding would lose: with small lam, most of them."""
    scaled, kept, trace = np.empty_like(design), 0, 0.0
    for j in range(len(design)):
        scale, size = np.exp(log_psi[j] / 2), 0.0
        for i in range(design.shape[1]):
            value = scale * design[j, i]
            scaled[kept, i] = value
            size += value * value
        trace += size
        kept += not size < ROUNDING * trace
    return gram(scaled[:kept])


@njit(cache=True)
def factorise(kernels: np.ndarray, weights: np.ndarray, sigma2: float) -> np.ndarray:
    """The Cholesky factor of sigma2 I + sum(weight * kernel). NaN where rounding leaves none."""
    size = kernels.shape[1]
    factor = np.zeros((size, size))
    flat = factor.ravel()
    for k in range(len(kernels)):
        weight, source = weights[k], kernels[k].ravel()
        for i in range(size * size):
            flat[i] += weight * source[i]
    for i in range(size):
        factor[i, i] += sigma2
    if not cholesky(factor):
        factor[:] = np.nan
    return factor


@njit(cache=True)
def factor_at(problem: Problem, log_psi: np.ndarray, sigma2: float) -> np.ndarray:
    """The Cholesky factor of sigma2 I + D' diag(psi) D."""
    factor = kernel(problem.design, log_psi)
    for i in range(len(factor)):
        factor[i, i] += sigma2
    if not cholesky(factor):
        raise FloatingPointError
    return factor


@njit(cache=True)
def log_likelihood(factor: np.ndarray, sigma2: float, outcome: Projection) -> float:
    """-log|L| - |L^-1 u|^2 / 2 - (outside dimensions * log sigma2 + outside squares / sigma2) / 2."""
    white = solve(factor, outcome.inside, False)
    total = -(outcome.outside_dimensions * np.log(sigma2) + outcome.outside_squares / sigma2) / 2
    for i in range(len(white)):
        total -= np.log(factor[i, i]) + white[i] ** 2 / 2
    return total


@njit(cache=True)
def accept(log_ratio: float, rng: np.random.Generator) -> bool:
    """Metropolis' rule. NaN rejects."""
    return log_ratio > -rng.standard_exponential()
