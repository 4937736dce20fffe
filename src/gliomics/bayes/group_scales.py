"""Updates of lam, g and sigma2.

Given psi, lam is pinned by the many tiny psi that the data say nothing about. So the centred update is interwoven
with moves that carry every psi along at its prior quantile, with beta integrated out. These use
v = 2 lam / g, the prior mean of psi, which is InvGamma(a_tilde, b_tilde) whatever lam is.
"""

from math import lgamma

import numpy as np
from numba import njit

from gliomics.bayes.marginal import accept, factorise, kernel, log_likelihood
from gliomics.bayes.problem import Prior, Problem, Projection, State


@njit(cache=True)
def log_inverse_gamma(value: float, shape: float, scale: float) -> float:
    """The density of log(value) when value ~ InvGamma(shape, scale), up to a constant."""
    return -shape * np.log(value) - scale / value


@njit(cache=True)
def g_conditional(lam: float, count: int, psi_sum: float, prior: Prior) -> tuple[float, float]:
    """The shape and rate of g given lam and psi."""
    return prior.a_tilde + count * lam, (prior.b_tilde / lam + psi_sum) / 2


@njit(cache=True)
def lam_log_density(lam: float, count: int, psi_sum: float, log_psi_sum: float, prior: Prior) -> float:
    """The density of log lam given psi, with g integrated out. The 1 in (1 - a_tilde) is the Jacobian."""
    shape, rate = g_conditional(lam, count, psi_sum, prior)
    of_psi = lam * (log_psi_sum - count * np.log(2)) - count * lgamma(lam)
    return (1 - prior.a_tilde) * np.log(lam) - prior.c * lam + of_psi + lgamma(shape) - shape * np.log(rate)


@njit(cache=True)
def draw_centred(lam: float, log_psi: np.ndarray, prior: Prior, rng: np.random.Generator) -> tuple[float, float]:
    """One group's lam and g, given its psi."""
    count, psi_sum, log_psi_sum = len(log_psi), np.exp(log_psi).sum(), log_psi.sum()
    current = lam_log_density(lam, count, psi_sum, log_psi_sum, prior)
    for _ in range(6):
        new = lam * np.exp(2.5 / np.sqrt(count) * rng.standard_normal())
        proposed = lam_log_density(new, count, psi_sum, log_psi_sum, prior)
        if accept(proposed - current, rng):
            lam, current = new, proposed
    shape, rate = g_conditional(lam, count, psi_sum, prior)
    return lam, rng.standard_gamma(shape) / rate


@njit(cache=True)
def carry(log_gamma: np.ndarray, lam: float, new: float, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Carry logs of Gamma(lam) variables to Gamma(new), with the log of their density ratio times the Jacobian.

    G = H U^(1 / lam) with H ~ Gamma(lam + 1) and U uniform, and H - G ~ Exp(1). U is held fixed, and so is
    x in H = d (1 + x / (3 sqrt(d)))^3, d = lam + 2/3, which is close to standard normal (Wilson and Hilferty).
    """
    d, d_new = lam + 2 / 3, new + 2 / 3
    constant = (d_new - 1 / 6) * np.log(d_new) - lgamma(new + 1) - (d - 1 / 6) * np.log(d) + lgamma(lam + 1)
    carried, log_ratio = np.empty_like(log_gamma), len(log_gamma) * constant
    for j in range(len(log_gamma)):
        h = np.exp(log_gamma[j]) + rng.standard_exponential()
        log_cube = np.log(h / d)
        root = 1 + (np.exp(log_cube / 3) - 1) * np.sqrt(d / d_new)
        if root <= 0:
            return log_gamma, -np.inf
        log_cube_new = 3 * np.log(root)
        log_ratio += d_new * (log_cube_new - root**3) - d * log_cube + h
        carried[j] = np.log(d_new) + log_cube_new + (log_gamma[j] - np.log(d) - log_cube) * lam / new
    return carried, log_ratio


@njit(cache=True)
def _propose_lam(lam: float, c: float, rng: np.random.Generator) -> tuple[float, float]:
    """A draw from the prior or a random walk on log lam, with the log of its prior and proposal ratios."""
    if rng.random() < 0.5:
        return rng.standard_exponential() / c, 0.0
    step = _step(1.2, rng)
    return lam * np.exp(step), step - c * lam * np.expm1(step)


@njit(cache=True)
def _step(size: float, rng: np.random.Generator) -> float:
    """A symmetric step that is seldom near 0, where it would waste a factorisation (Yang and Rodriguez's Bactrian)."""
    return size * (1 + 0.35 * rng.standard_normal()) * (1 if rng.random() < 0.5 else -1)


@njit(cache=True)
def update_group_scales(problem: Problem, state: State, outcome: Projection, rng: np.random.Generator) -> np.ndarray:
    """Update each group's lam and g, and sigma2. Returns the Cholesky factor of the new covariance."""
    prior, groups, rank = problem.prior, len(state.lam), len(outcome.inside)
    kernels, weights = np.empty((groups, rank, rank)), np.ones(groups)
    for k in range(groups):
        members = np.flatnonzero(problem.group == k)
        state.lam[k], state.g[k] = draw_centred(state.lam[k], state.log_psi[members], prior, rng)
        _store(kernels, k, kernel(problem.design[members], state.log_psi[members]))
    factor = factorise(kernels, weights, state.sigma2[0])
    current = log_likelihood(factor, state.sigma2[0], outcome)

    for k in range(groups):
        members = np.flatnonzero(problem.group == k)
        lam, log_ratio = _propose_lam(state.lam[k], prior.c, rng)
        g = state.g[k] * lam / state.lam[k]
        log_gamma, carried = carry(state.log_psi[members] + np.log(state.g[k] / 2), state.lam[k], lam, rng)
        log_psi, previous = log_gamma - np.log(g / 2), kernels[k].copy()
        _store(kernels, k, kernel(problem.design[members], log_psi))
        candidate = factorise(kernels, weights, state.sigma2[0])
        proposed = log_likelihood(candidate, state.sigma2[0], outcome)
        if accept(proposed - current + log_ratio + carried, rng):
            state.lam[k], state.g[k], factor, current = lam, g, candidate, proposed
            state.log_psi[members] = log_psi
        else:
            _store(kernels, k, previous)

    for move in range(groups + 2):
        steps, sigma2 = _propose_scales(move, groups, state.sigma2[0], len(problem.y), rng)
        log_ratio = log_inverse_gamma(sigma2, prior.a, prior.b) - log_inverse_gamma(state.sigma2[0], prior.a, prior.b)
        log_ratio += rescaling_log_ratio(state, steps, prior)
        candidate = factorise(kernels, weights * np.exp(steps), sigma2)
        proposed = log_likelihood(candidate, sigma2, outcome)
        if accept(proposed - current + log_ratio, rng):
            state.sigma2[0], factor, current = sigma2, candidate, proposed
            weights *= np.exp(steps)
            rescale(state, steps, problem.group)
    return factor


@njit(cache=True)
def _propose_scales(
    move: int, groups: int, sigma2: float, patients: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Steps in each log v, and a new sigma2: one group's v, or a short or a long step in log sigma2.

    The long one crosses the plateau where the predictors fit y exactly and the data no longer bound sigma2 below.
    """
    steps = np.zeros(groups)
    if move < groups:
        steps[move] = _step(0.9, rng)
    else:
        sigma2 *= np.exp(_step(3.5 / np.sqrt(patients) if move == groups else 3 * rng.random(), rng))
    return steps, sigma2


@njit(cache=True)
def rescaling_log_ratio(state: State, steps: np.ndarray, prior: Prior) -> float:
    """The log prior ratio, with its Jacobian, of `rescale`."""
    total = 0.0
    for k in range(len(steps)):
        v = 2 * state.lam[k] / state.g[k]
        total += log_inverse_gamma(v * np.exp(steps[k]), prior.a_tilde, prior.b_tilde)
        total -= log_inverse_gamma(v, prior.a_tilde, prior.b_tilde)
    return total


@njit(cache=True)
def rescale(state: State, steps: np.ndarray, group: np.ndarray) -> None:
    """Multiply each group's v and all its psi by exp(step)."""
    for k in range(len(steps)):
        state.g[k] *= np.exp(-steps[k])
    for j in range(len(group)):
        state.log_psi[j] += steps[group[j]]


@njit(cache=True)
def _store(kernels: np.ndarray, k: int, matrix: np.ndarray) -> None:
    """kernels[k] = matrix, as a flat loop, which numba runs many times faster."""
    target, source = kernels[k].ravel(), matrix.ravel()
    for i in range(len(source)):
        target[i] = source[i]
