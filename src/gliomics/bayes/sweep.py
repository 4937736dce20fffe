"""The compiled sampler: one sweep over every variable, and a chain of sweeps."""

import numpy as np
from numba import njit

from gliomics.bayes.censoring import impute, reimpute, update_without_imputation
from gliomics.bayes.group_scales import update_group_scales
from gliomics.bayes.lapack import solve
from gliomics.bayes.local_scales import update_local_scales
from gliomics.bayes.problem import Problem, Projection, State, project


@njit(cache=True)
def draw_coefficients(
    problem: Problem, state: State, outcome: Projection, factor: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw beta and the intercept given the rest, and return beta's conditional mean, psi D C^-1 u.

    A draw from the prior is corrected by its residual (Bhattacharya, Chakraborty and Mallick), which never
    divides by psi.
    """
    scale, inside, sigma = np.exp(state.log_psi / 2), outcome.inside, np.sqrt(state.sigma2[0])
    z = rng.standard_normal(len(scale))
    residual = inside - (scale * z) @ problem.design - sigma * rng.standard_normal(len(inside))
    state.z[:] = z + scale * (problem.design @ solve(factor, solve(factor, residual, False), True))
    level = outcome.mean + sigma / np.sqrt(len(problem.y)) * rng.standard_normal()
    state.intercept[0] = level - problem.x_mean @ (scale * state.z)
    return scale**2 * (problem.design @ solve(factor, solve(factor, inside, False), True))


@njit(cache=True)
def sweep(problem: Problem, state: State, rng: np.random.Generator) -> np.ndarray:
    """Update `state` in place, leaving the posterior invariant. Returns a conditional mean of beta.

    The steps that integrate beta out come first, and beta is drawn afresh before anything conditions on it again.
    """
    y, outcome = problem.y, problem.outcome
    if len(problem.censored):
        y = impute(problem, state, rng)
        outcome = project(problem.basis, y)
    update_local_scales(problem, state, outcome, rng)
    factor = update_group_scales(problem, state, outcome, rng)
    if len(problem.censored):
        reimpute(problem, y, factor, state.sigma2[0], rng)
        outcome = project(problem.basis, y)
    mean = draw_coefficients(problem, state, outcome, factor, rng)
    if len(problem.censored):
        update_without_imputation(problem, state, rng)
    return mean


@njit(cache=True)
def run_chain(
    problem: Problem, state: State, draws: int, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Advance `state` by `sweeps` sweeps a draw.

    Returns each draw's state, joined into a row, and the average of beta's conditional means.
    """
    rows = np.empty((draws, 2 * (1 + len(state.z) + len(state.lam))))
    total = np.zeros(len(state.z))
    for draw in range(draws):
        for _ in range(sweeps):
            total += sweep(problem, state, rng)
        rows[draw] = np.concatenate((state.intercept, state.z, state.log_psi, state.lam, state.g, state.sigma2))
    return rows, total / max(draws * sweeps, 1)
