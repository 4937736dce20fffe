"""Updates of each psi with all of beta integrated out, so that a predictor can switch on or off in one step."""

import numpy as np
from numba import njit

from gliomics.bayes.lapack import solve, solve_rows
from gliomics.bayes.marginal import ROUNDING, accept, factor_at
from gliomics.bayes.problem import Problem, Projection, State

ROUNDS = 2
SMALLEST_BLOCK = 128


@njit(cache=True)
def gain(psi: float, s: float, q: float) -> float:
    """The log likelihood at psi over that at 0: (q^2 psi / (1 + s psi) - log(1 + s psi)) / 2.

    s = x' C^-1 x and q = x' C^-1 y, where C is y's covariance without this predictor.
    """
    return (q * q * psi / (1 + s * psi) - np.log(1 + s * psi)) / 2


@njit(cache=True)
def draw_log_psi(log_psi: float, s: float, q: float, lam: float, rate: float, rng: np.random.Generator) -> float:
    """Metropolis steps on lam log psi - rate psi + gain(psi): draws from the prior, and a random walk."""
    psi = np.exp(log_psi)
    current = gain(psi, s, q)
    for _ in range(ROUNDS):
        # Gamma(lam) = Gamma(lam + 1) U^(1 / lam), whose logarithm does not underflow.
        log_new = np.log(rng.standard_gamma(lam + 1) / rate) - rng.standard_exponential() / lam
        new = np.exp(log_new)
        proposed = gain(new, s, q)
        if accept(proposed - current, rng):
            log_psi, psi, current = log_new, new, proposed
        log_new = log_psi + 2 * rng.standard_normal()
        new = np.exp(log_new)
        proposed = gain(new, s, q)
        if accept(proposed - current + lam * (log_new - log_psi) - rate * (new - psi), rng):
            log_psi, psi, current = log_new, new, proposed
    return log_psi


@njit(cache=True, fastmath={"contract"})
def _downdate(cross: np.ndarray, score: np.ndarray, j: int, weight: float) -> None:
    """Sherman-Morrison on the predictors after j: cross -= weight cross_j cross_j', and the score likewise."""
    for k in range(j + 1, len(score)):
        step = weight * cross[j, k]
        score[k] -= step * score[j]
        source, target = cross[j, k:], cross[k, k:]
        for i in range(len(target)):
            target[i] -= step * source[i]


@njit(cache=True)
def update_local_scales(problem: Problem, state: State, outcome: Projection, rng: np.random.Generator) -> None:
    """Update each log psi in turn. A block of predictors shares one X' C^-1 X, kept current by rank-one updates."""
    predictors, rank = problem.design.shape
    block = -(-predictors // max(1, round(predictors / max(SMALLEST_BLOCK, rank))))  # even blocks of about that size
    for start in range(0, predictors, block):
        factor = factor_at(problem, state.log_psi, state.sigma2[0])
        white = solve_rows(factor, problem.design[start : start + block])
        cross, score = white @ white.T, white @ solve(factor, outcome.inside, False)
        for j in range(len(white)):
            group, old = problem.group[start + j], state.log_psi[start + j]
            without = 1 - np.exp(old) * cross[j, j]
            if without <= 0:  # lost to rounding; the group's moves still update this psi
                continue
            s, q = cross[j, j] / without, score[j] / without
            new = draw_log_psi(old, s, q, state.lam[group], state.g[group] / 2, rng)
            state.log_psi[start + j] = new
            change = np.exp(new) - np.exp(old)
            if abs(change) * s > ROUNDING:
                _downdate(cross, score, j, change / (without + np.exp(new) * cross[j, j]))
