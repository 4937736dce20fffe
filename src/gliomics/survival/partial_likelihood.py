"""Cox's partial likelihood and its maximum, on arrays whose rows are in the order of a `RiskSets`."""

from dataclasses import dataclass

import numpy as np

from gliomics.survival.risk_sets import LOWEST_LOG_HAZARD, RiskSets

_ALIASED = 1e-9  # share of a column's information that must be its own
_CONVERGED = 1e-11  # twice the gain in log-likelihood that the next Newton step promises
_NEWTON_STEPS, _FIRTH_STEPS, _HALVINGS = 50, 500, 30


class PartialLikelihood:
    """The log partial likelihood at `beta`, with its gradient (`score`) and negative Hessian (`information`)."""

    def __init__(self, x: np.ndarray, sets: RiskSets, beta: np.ndarray) -> None:
        self.x, self.sets, self.beta = x, sets, beta
        eta = x @ beta
        eta = np.maximum(eta - eta.max(), LOWEST_LOG_HAZARD)
        self.hazard = np.exp(eta)[:, None]
        self.total = sets.sums(self.hazard)
        self.means = sets.sums(self.hazard * x) / self.total
        self.expected = self.hazard * sets.exposures(1 / self.total)
        self.loglik = float(eta @ sets.event - np.log(self.total).sum())
        self.score = (sets.event - self.expected[:, 0]) @ x
        weighted = np.sqrt(np.maximum(self.expected, 0)) * x  # a matrix times itself is half the work
        self.information = weighted.T @ weighted - self.means.T @ self.means

    def weighted_information(self, weight: np.ndarray) -> np.ndarray:
        """The sum over events of `weight` times the covariance of x in the event's risk set."""
        expected = self.hazard * self.sets.exposures(weight[:, None] / self.total)
        return self.x.T @ (expected * self.x) - (self.means.T * weight) @ self.means

    def firth_loglik(self) -> float:
        """loglik + log det(information) / 2."""
        sign, log_determinant = np.linalg.slogdet(self.information)
        return self.loglik + log_determinant / 2 if sign > 0 else -np.inf

    def firth_score(self) -> np.ndarray:
        """The gradient of `firth_loglik`: it adds half of sum_events E[(x - m)' V (x - m) (x - m)], V = 1 / I."""
        x, means, sets = self.x, self.means, self.sets
        covariance = np.linalg.inv(self.information)
        leverage = np.sum(x @ covariance * x, axis=1, keepdims=True)
        pull = means @ covariance
        cross = self.hazard * np.sum(x * sets.exposures(pull / self.total), axis=1, keepdims=True)
        per_patient = self.expected * leverage - 2 * cross
        per_event = sets.sums(self.hazard * leverage) / self.total - 2 * np.sum(pull * means, axis=1, keepdims=True)
        return self.score + (per_patient[:, 0] @ x - per_event[:, 0] @ means) / 2


@dataclass(frozen=True)
class CoxFit:
    """`coef` and `covariance` cover the columns marked in `kept`. `loglik` is never penalised."""

    kept: np.ndarray
    coef: np.ndarray
    covariance: np.ndarray
    loglik: float
    null_loglik: float
    firth: bool

    @property
    def aic(self) -> float:
        return 2 * len(self.coef) - 2 * self.loglik


def fit_cox(x: np.ndarray, sets: RiskSets) -> CoxFit:
    """Maximise the partial likelihood, or Firth's penalised one when the maximum is at infinity.

    A column that is constant in the risk sets, or a combination of earlier columns, is left out.
    """
    x, scale = standardise(x)
    start = PartialLikelihood(x, sets, np.zeros(x.shape[1]))
    kept = _independent_columns(start.information, _ALIASED * max(len(start.total), 1))
    if not kept.all():
        scale = scale[kept]
        start = PartialLikelihood(x[:, kept], sets, np.zeros(len(scale)))
    best = _maximise(start)
    firth = best is None
    if best is None:
        best = _maximise_firth(start)
    covariance = np.linalg.inv(best.information) / np.outer(scale, scale)
    return CoxFit(kept, best.beta / scale, covariance, best.loglik, start.loglik, firth)


def standardise(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns of mean 0 and variance 1 (divisor n), and their scales. One constant up to rounding becomes zeros."""
    mean = x.mean(axis=0)
    centred = x - mean
    scale = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(x))
    scale[scale <= 1e-12 * np.abs(mean)] = np.inf
    centred /= scale
    return centred, scale


def _independent_columns(information: np.ndarray, least: float) -> np.ndarray:
    """Gaussian elimination in column order, passing over a column whose pivot is not above `least`."""
    left = information.copy()
    kept = np.zeros(len(left), dtype=bool)
    for j in range(len(left)):
        if left[j, j] > least:
            kept[j] = True
            left -= left[:, j, None] * (left[j] / left[j, j])
    return kept


def _maximise(point: PartialLikelihood) -> PartialLikelihood | None:
    """Newton's method with step halving. None when the likelihood rises for ever."""
    for _ in range(_NEWTON_STEPS):
        try:
            step = np.linalg.solve(point.information, point.score)
        except np.linalg.LinAlgError:
            return None
        gain = step @ point.score
        for _ in range(_HALVINGS):
            trial = PartialLikelihood(point.x, point.sets, point.beta + step)
            if trial.loglik >= point.loglik - 1e-9:
                break
            step /= 2
        else:
            return None
        if gain < _CONVERGED:
            # Under separation the gain vanishes, but the steps stay long or the information is lost to rounding.
            settled = np.ptp(point.x @ step) < 0.01 and (np.linalg.eigvalsh(trial.information) > _CONVERGED).all()
            return trial if settled else None
        point = trial
    return None


def _maximise_firth(point: PartialLikelihood) -> PartialLikelihood:
    """Heinze and Schemper, "A solution to the problem of monotone likelihood in Cox regression"."""
    for _ in range(_FIRTH_STEPS):
        score, height = point.firth_score(), point.firth_loglik()
        step = np.linalg.solve(point.information, score)
        if step @ score < _CONVERGED:
            break
        for _ in range(_HALVINGS):
            trial = PartialLikelihood(point.x, point.sets, point.beta + step)
            # The information understates the penalised curvature, so a full step can overshoot and barely gain.
            if trial.firth_loglik() >= height + step @ score / 4:
                break
            step /= 2
        else:
            break
        point = trial
    return point
