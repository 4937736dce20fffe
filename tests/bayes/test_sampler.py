"""The sampler against the PyMC model that it claims to sample, against NUTS, and against its own prior."""

import numpy as np
import pytest
from scipy import stats

from gliomics.bayes import NormalGammaRegression
from gliomics.bayes.censoring import censored_log_likelihood, fitted_parts, normal_above
from gliomics.bayes.group_scales import carry, g_conditional, lam_log_density, rescale, rescaling_log_ratio
from gliomics.bayes.local_scales import gain, update_local_scales
from gliomics.bayes.marginal import factor_at, log_likelihood
from gliomics.bayes.model import as_point, as_state, build_model
from gliomics.bayes.problem import Prior, make_problem, starting_state
from gliomics.bayes.sweep import draw_coefficients
from simulations.sampler import calibration_ranks, uniformity

PRIOR = Prior(2.0, 1.5, 0.7, 2.5, 0.4)


class Case:
    """A random problem and state, with the PyMC model's log density."""

    def __init__(self, patients, censoring=False):
        self.rng = rng = np.random.default_rng(patients)
        self.x, y = rng.normal(1, 1, (patients, 7)), rng.normal(2, 1, patients)
        self.problem = make_problem(self.x, y, censoring & (y > 2.2), np.array([0, 1, 1, 0, 1, 1, 0]), PRIOR)
        self.state = starting_state(self.problem, rng)._replace(z=rng.normal(size=7) / 3, log_psi=rng.normal(-2, 1, 7))
        self.compiled = build_model(self.x, self.problem).compile_logp(mode="FAST_COMPILE")

    def logp(self, **changes):
        return float(self.compiled(as_point(self.state._replace(**changes))))

    def integrated(self, **changes):
        """The log density with z and the intercept integrated out, and their mean and covariance.

        It is quadratic in them, so differences give its gradient and Hessian exactly.
        """

        def at(v):
            return self.logp(intercept=v[:1], z=v[1:], **changes)

        unit, base = np.eye(8), at(np.zeros(8))
        single = np.array([at(e) for e in unit])
        precision = single[:, None] + single - base - np.array([[at(e + f) for e in unit] for f in unit])
        gradient = single - base + precision.diagonal() / 2
        mean = np.linalg.solve(precision, gradient)
        return base + gradient @ mean / 2 - np.linalg.slogdet(precision)[1] / 2, mean, np.linalg.inv(precision)


@pytest.fixture(scope="module", params=[5, 20], ids=["wide", "tall"])
def case(request):
    return Case(request.param)


def test_marginal_likelihood_is_the_model_with_beta_integrated_out(case):
    def ours(log_psi, sigma2):
        s, group = case.state, case.problem.group
        prior = stats.loggamma.logpdf(log_psi, s.lam[group], np.log(2 / s.g[group])).sum()
        prior += stats.invgamma.logpdf(sigma2, PRIOR.a, scale=PRIOR.b) + np.log(sigma2)
        outcome = case.problem.outcome
        return prior + log_likelihood(factor_at(case.problem, log_psi, sigma2), sigma2, outcome)

    points = [(case.rng.normal(-1, 2, 7), sigma2) for sigma2 in (0.3, 2.0)]
    theirs = [case.integrated(log_psi=log_psi, sigma2=np.array([sigma2]))[0] for log_psi, sigma2 in points]
    assert ours(*points[0]) - ours(*points[1]) == pytest.approx(theirs[0] - theirs[1], abs=1e-7)


def test_coefficients_are_drawn_from_the_models_conditional(case):
    _, mean, covariance = case.integrated()
    state, draws = as_state(as_point(case.state)), []
    factor = factor_at(case.problem, state.log_psi, state.sigma2[0])
    for _ in range(5000):
        beta = draw_coefficients(case.problem, state, case.problem.outcome, factor, case.rng)
        draws.append(np.append(state.intercept, state.z))
    np.testing.assert_allclose(beta, mean[1:] * np.exp(state.log_psi / 2), atol=1e-8)
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=0.06)
    np.testing.assert_allclose(np.cov(white), np.eye(8), atol=0.08)


def test_lam_and_g_conditionals_match_the_model(case):
    log_psi, gaps = case.state.log_psi[case.problem.group == 1], []
    for lam, g in [(0.02, 0.5), (0.9, 7.0), (3.0, 40.0)]:
        shape, rate = g_conditional(lam, 4, np.exp(log_psi).sum(), PRIOR)
        ours = lam_log_density(lam, 4, np.exp(log_psi).sum(), log_psi.sum(), PRIOR)
        ours += stats.gamma.logpdf(g, shape, scale=1 / rate) + np.log(g)
        gaps.append(ours - case.logp(lam=np.array([1.0, lam]), g=np.array([1.0, g])))
    assert np.ptp(gaps) < 1e-8


def test_one_psis_conditional_matches_the_model(case):
    s, x = case.state, case.x - case.x.mean(axis=0)
    others = s.sigma2 * np.eye(len(x)) + x[:, 1:] * np.exp(s.log_psi[1:]) @ x[:, 1:].T
    weights, gaps = np.linalg.solve(others, x[:, 0]), []
    for log_psi in (-8.0, 1.0):
        ours = gain(np.exp(log_psi), weights @ x[:, 0], weights @ case.problem.y)
        ours += s.lam[0] * log_psi - s.g[0] / 2 * np.exp(log_psi)
        gaps.append(ours - case.integrated(log_psi=np.append(log_psi, s.log_psi[1:]))[0])
    assert np.ptp(gaps) < 1e-7


def test_censored_moves_match_the_model():
    case = Case(12, censoring=True)
    moved, steps = as_state(as_point(case.state)), np.array([0.7, -0.4])
    rescale(moved, steps, case.problem.group)
    before, after = (
        censored_log_likelihood(case.problem, sum(fitted_parts(case.problem, state)), state.sigma2[0])
        for state in (case.state, moved)
    )
    assert len(case.problem.censored) > 2
    ours = after - before + rescaling_log_ratio(case.state, steps, PRIOR)
    assert ours == pytest.approx(case.logp(**moved._asdict()) - case.logp(), abs=1e-7)


def test_psi_updates_reach_a_signal_past_the_first_block():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 300))
    problem = make_problem(x, 3 * x[:, 290] + 0.3 * rng.normal(size=60), np.zeros(60), np.zeros(300), PRIOR)
    state = starting_state(problem, rng)._replace(lam=np.array([0.01]), g=np.array([0.5]), sigma2=np.array([0.1]))
    for _ in range(200):
        update_local_scales(problem, state, problem.outcome, rng)
    assert state.log_psi.argmax() == 290


@pytest.mark.parametrize(("lam", "new"), [(0.002, 0.3), (2.0, 0.6)])
def test_carried_gammas_have_the_new_shape_once_weighted(lam, new):
    rng = np.random.default_rng(0)
    starts = stats.loggamma.rvs(lam, size=(20_000, 1), random_state=rng)
    moves = [carry(start, lam, new, rng) for start in starts]
    values, weights = np.array([m[0][0] for m in moves]), np.exp([m[1] for m in moves])
    for level in (0.1, 0.5, 0.9):
        assert np.mean(weights * (values > stats.loggamma.ppf(level, new))) == pytest.approx(1 - level, abs=0.015)


@pytest.mark.parametrize("cut", [-1.0, 0.2, 30.0])
def test_truncated_normal(cut):
    rng = np.random.default_rng(0)
    draws = [normal_above(1.0, 2.0, 1 + 2 * cut, rng) for _ in range(4000)]
    assert stats.kstest(draws, stats.truncnorm(cut, np.inf, 1, 2).cdf).pvalue > 0.001


@pytest.mark.parametrize(("patients", "sizes", "censoring"), [(20, (2, 4), False), (10, (4, 10), True)])
def test_simulation_based_calibration(patients, sizes, censoring):
    assert uniformity(calibration_ranks(patients, sizes, censoring, 250)).min() > 0.0005


@pytest.mark.parametrize("limit", [np.inf, 1.5], ids=["complete", "censored"])
def test_agrees_with_nuts_where_nuts_is_healthy(limit):
    """Every coefficient is far from 0 and lam tends to be large, so there is no funnel."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 4))
    y = 1 + x @ [0.9, -0.8, 0.7, 1.0] + rng.normal(size=40)
    data = (x, np.minimum(y, limit), [0, 0, 1, 1], y > limit)
    settings = {"chains": 2, "a": 3, "b": 3, "c": 0.2, "a_tilde": 5, "b_tilde": 3, "extensions": 0}
    nuts = NormalGammaRegression(sampler="nuts", draws=700, tune=300, **settings).fit(*data)
    ours = NormalGammaRegression(draws=2000, **settings).fit(*data)
    assert nuts.diagnostics_["rhat"].max() < 1.03
    for name, theirs in nuts.draws_.items():
        ess = nuts.diagnostics_.filter(regex=rf"^{name}\b", axis=0)[["ess_bulk", "ess_tail"]].min(axis=None)
        for level in (0.1, 0.5, 0.9):
            share = np.mean(theirs < np.quantile(ours.draws_[name], level, axis=(0, 1)), axis=(0, 1))
            np.testing.assert_allclose(share, level, atol=4 * np.sqrt(level * (1 - level) * (1 / ess + 1 / 2000)))
