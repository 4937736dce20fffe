"""Ridge Cox regression with a penalty for each block of features, set by the marginal likelihood."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from gliomics.survival.partial_likelihood import PartialLikelihood
from gliomics.survival.risk_sets import RiskSets

_START, _LARGEST = 0.05, 25.0  # a block's prior variance of the log hazard
_ROUNDS, _HALVINGS = 100, 20
_SETTLED = 1e-3  # the largest change in any patient's log hazard


def fit_block_ridge(
    blocks: Sequence[np.ndarray], sets: RiskSets, variances: np.ndarray | None = None
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each block's coefficients, and the prior variance v_k of the log hazard that it explains.

    Blocks are centred, with rows in the order of `sets`. The coefficients of block k are N(0, v_k / s_k), where s_k is
    its total variance. Newton steps alternate with MacKay's update, v_k <- s_k |b_k|^2 / g_k, where g_k is the block's
    effective number of parameters. Given `variances` stay fixed.
    """
    spreads = [np.sqrt(max(np.einsum("ij,ij", block, block) / len(block), 1e-12)) for block in blocks]
    columns, rotations = zip(*map(_no_wider_than_tall, blocks), strict=True)
    x = np.hstack([own / spread for own, spread in zip(columns, spreads, strict=True)])
    block_of = np.repeat(np.arange(len(blocks)), [own.shape[1] for own in columns])
    proposed = np.full(len(blocks), _START) if variances is None else variances
    point = PartialLikelihood(x, sets, np.zeros(x.shape[1]))
    for _ in range(_ROUNDS):
        # In units of the prior's SD, a variance near zero does no harm.
        used, sd = proposed, np.sqrt(proposed)[block_of]
        hessian = point.information * sd * sd[:, None]
        hessian[np.diag_indices_from(hessian)] += 1
        root, _ = linalg.lapack.dtrtri(linalg.cholesky(hessian.T, overwrite_a=True), overwrite_c=True)
        target = sd * (root @ (sd * (point.information @ point.beta + point.score) @ root))
        beta = _towards(target, point, sd)
        if np.abs(x @ (beta - point.beta)).max() < _SETTLED:
            break
        point = PartialLikelihood(x, sets, beta)
        if variances is None:
            effective = np.bincount(block_of, 1 - np.einsum("ij,ij->i", root, root), len(blocks))
            proposed = np.minimum(np.bincount(block_of, beta**2, len(blocks)) / np.maximum(effective, 1e-12), _LARGEST)
    coefs = [beta[block_of == k] / spread for k, spread in enumerate(spreads)]
    return [
        coef if turn is None else coef @ turn @ block
        for coef, turn, block in zip(coefs, rotations, blocks, strict=True)
    ], used


def _no_wider_than_tall(block: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """A ridge is the same on a wide block's principal components, whose loadings are the second result @ block."""
    if block.shape[1] <= len(block):
        return block, None
    squares, directions = np.linalg.eigh(block @ block.T)
    kept = squares > 1e-12 * squares[-1]
    lengths = np.sqrt(squares[kept])
    return directions[:, kept] * lengths, (directions[:, kept] / lengths).T


def _towards(target: np.ndarray, point: PartialLikelihood, sd: np.ndarray) -> np.ndarray:
    """Move towards Newton's target, as far as the log posterior does not fall."""

    def objective(beta: np.ndarray) -> float:
        loglik = PartialLikelihood((point.x @ beta)[:, None], point.sets, np.ones(1)).loglik
        return loglik - np.square(beta[sd > 0] / sd[sd > 0]).sum() / 2

    start = objective(point.beta)
    for _ in range(_HALVINGS):
        if objective(target) >= start:
            break
        target = (target + point.beta) / 2
    return target
