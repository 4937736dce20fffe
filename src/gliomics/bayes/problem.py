"""One regression's data, prior and sampler state, as the compiled kernels take them."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import log_ndtr


class Prior(NamedTuple):
    """sigma2 ~ InvGamma(a, b); per group, lam ~ Exp(rate c) and g ~ Gamma(a_tilde, rate b_tilde / (2 lam))."""

    a: float
    b: float
    c: float
    a_tilde: float
    b_tilde: float


class Projection(NamedTuple):
    """A complete outcome: its mean, and the rest inside the problem's basis and outside it."""

    mean: float
    inside: np.ndarray
    outside_squares: float
    outside_dimensions: int


class Problem(NamedTuple):
    """The data, with the centred X factored as `basis @ design.T`.

    In that basis the flat intercept drops out, and the likelihood has rank(X) <= min(n - 1, p) dimensions.
    """

    y: np.ndarray  # (n,), a lower bound where censored
    censored: np.ndarray  # row numbers
    x_mean: np.ndarray  # (p,)
    basis: np.ndarray  # (n, rank), orthonormal columns
    design: np.ndarray  # (p, rank)
    group: np.ndarray  # (p,), numbered from 0
    prior: Prior
    outcome: Projection  # of y as given, so that without censoring a sweep's cost does not grow with n


class State(NamedTuple):
    """The model's free variables, with beta = z * exp(log_psi / 2). Kernels update the arrays in place."""

    intercept: np.ndarray  # (1,)
    z: np.ndarray  # (p,)
    log_psi: np.ndarray  # (p,)
    lam: np.ndarray  # (groups,)
    g: np.ndarray  # (groups,)
    sigma2: np.ndarray  # (1,)


@njit(cache=True)
def project(basis: np.ndarray, y: np.ndarray) -> Projection:
    centred = y - y.mean()
    inside = centred @ basis
    outside = centred - basis @ inside
    return Projection(y.mean(), inside, outside @ outside, len(y) - 1 - len(inside))


def make_problem(x: np.ndarray, y: np.ndarray, censored: np.ndarray, group: np.ndarray, prior: Prior) -> Problem:
    """Factor `x`. `censored` marks the rows whose y is only a lower bound."""
    x_mean = x.mean(axis=0)
    left, values, right = np.linalg.svd(x - x_mean, full_matrices=False)
    rank = min(len(y) - 1, int((values > values[0] * max(x.shape) * np.finfo(float).eps).sum()))
    y, basis = np.array(y, dtype=float), np.ascontiguousarray(left[:, :rank])
    return Problem(
        y,
        np.flatnonzero(censored),
        x_mean,
        basis,
        np.ascontiguousarray(right[:rank].T * values[:rank]),
        group.astype(np.int64),
        Prior(*map(float, prior)),
        project(basis, y),
    )


def starting_state(problem: Problem, rng: np.random.Generator) -> State:
    """A dispersed start on the data's scale, so that R-hat can tell when chains disagree."""
    lam, spread = np.exp(rng.uniform(-1, 1, (2, problem.group.max() + 1)))
    variance = spread * problem.y.var() * len(problem.y) / np.sum(problem.design**2)
    sigma2 = problem.y.var() * np.exp(rng.uniform(-2, 1, 1))
    z = np.zeros(len(problem.group))
    return State(problem.y.mean(keepdims=True), z, np.log(variance[problem.group]), lam, 2 * lam / variance, sigma2)


def default_b_tilde(x: np.ndarray, y: np.ndarray, censored: np.ndarray, signal_share: float) -> float:
    """The prior variance of a coefficient at which the predictors together explain `signal_share` of var(y)."""
    return signal_share * outcome_variance(y, censored) / x.var(axis=0, ddof=1).sum()


def outcome_variance(y: np.ndarray, censored: np.ndarray) -> float:
    """var(y) allowing for right censoring: a normal's maximum-likelihood variance, by EM, times n / (n - 1)."""
    mean, variance = y.mean(), y.var()
    for _ in range(10_000):
        cut = (y - mean) / np.sqrt(variance)
        hazard = np.exp(-(cut**2) / 2 - log_ndtr(-cut)) / np.sqrt(2 * np.pi)
        filled = np.where(censored, mean + np.sqrt(variance) * hazard, y)
        hidden = np.where(censored, variance * (1 + cut * hazard - hazard**2), 0.0)
        previous, mean, variance = variance, filled.mean(), filled.var() + hidden.mean()
        if abs(variance - previous) <= 1e-10 * variance:
            break
    return float(variance * len(y) / (len(y) - 1))
