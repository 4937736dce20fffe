"""Correlation of every imaging feature with every gene or pathway."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numba import njit
from scipy import special

from gliomics.core.errors import InputError
from gliomics.stats.fdr import benjamini_hochberg
from gliomics.stats.ranks import average_ranks

FEWEST_PATIENTS = 5


@dataclass(frozen=True)
class Correlations:
    """Feature by target: the coefficient, its two-sided p, the FDR over all pairs, and the pair's number of patients.

    A pair with a constant side, or with fewer than five patients, is NaN and counts as no test.
    """

    r: pd.DataFrame
    p: pd.DataFrame
    fdr: pd.DataFrame
    patients: pd.DataFrame


def correlate(
    features: pd.DataFrame, targets: pd.DataFrame, method: Literal["pearson", "spearman"] = "spearman"
) -> Correlations:
    """Correlate each pair of columns over the patients who have both values, matched by id.

    p comes from Student's t on n - 2 degrees of freedom. Spearman's ties share their average rank.
    """
    if method not in ("pearson", "spearman"):
        raise InputError(f"The correlation method must be 'pearson' or 'spearman'; got {method!r}.")
    patients = _shared_patients(features.index, targets.index)
    ranked = method == "spearman"
    x, y = (_columns(table.loc[patients], ranked) for table in (features, targets))
    r = _unit_rows(x) @ _unit_rows(y).T
    counts = np.full(r.shape, len(patients), np.int32)
    if np.isnan(x).any() or np.isnan(y).any():
        _fill_pairs_with_gaps(x, y, ranked, r, counts)
    r[counts < FEWEST_PATIENTS] = np.nan
    np.clip(r, -1, 1, out=r)
    p = special.betainc(counts / 2 - 1, 0.5, (1 - r) * (1 + r))
    tables = (r, p, benjamini_hochberg(p), counts)
    return Correlations(*(pd.DataFrame(table, features.columns, targets.columns, copy=False) for table in tables))


def _shared_patients(imaged: pd.Index, profiled: pd.Index) -> pd.Index:
    for index in (imaged, profiled):
        if index.has_duplicates:
            raise InputError(f"Correlation needs one row per patient, but {index[index.duplicated()][0]} has several.")
    patients = imaged.intersection(profiled)
    if len(patients) < FEWEST_PATIENTS:
        raise InputError(
            f"Correlation needs {FEWEST_PATIENTS} patients in both tables, and there are {len(patients)}. "
            f"One has ids such as {list(imaged[:3])}, the other such as {list(profiled[:3])}."
        )
    return patients


def _columns(table: pd.DataFrame, ranked: bool) -> np.ndarray:
    """A row per column, with NaN for what is missing or infinite."""
    values = np.array(table.to_numpy(dtype=float, na_value=np.nan).T, order="C")
    missing = ~np.isfinite(values)
    if ranked:
        values = average_ranks(np.where(missing, np.inf, values))
    return np.ascontiguousarray(np.where(missing, np.nan, values))


def _unit_rows(values: np.ndarray) -> np.ndarray:
    """Centred rows of length 1; NaN for one that is constant or has a gap."""
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.where(np.ptp(values, axis=1) > 0, np.sqrt(np.einsum("ij,ij->i", centred, centred)), np.nan)[:, None]
    return centred


@njit(cache=True)
def _fill_pairs_with_gaps(x: np.ndarray, y: np.ndarray, ranked: bool, r: np.ndarray, counts: np.ndarray) -> None:
    """Pearson's r over each incomplete pair's own patients, who are ranked afresh if `ranked`."""
    patients = x.shape[1]
    x_gaps = np.isnan(x.sum(axis=1))
    a, b, tally = np.empty(patients), np.empty(patients), np.empty(2 * patients + 1)
    for j in range(len(y)):
        y_gaps = np.isnan(y[j].sum())
        for i in range(len(x)):
            if not (x_gaps[i] or y_gaps):
                continue
            n = 0
            for k in range(patients):
                a[n], b[n] = x[i, k], y[j, k]
                n += not np.isnan(a[n] + b[n])
            if ranked:
                _rerank(a[:n], tally)
                _rerank(b[:n], tally)
            counts[i, j], r[i, j] = n, _pearson(a[:n], b[:n])


@njit(cache=True)
def _rerank(ranks: np.ndarray, tally: np.ndarray) -> None:
    """New rank = values below + (ties + 1) / 2. The old ranks are multiples of a half, so counting replaces sorting."""
    tally[:] = 0
    for rank in ranks:
        tally[int(2 * rank)] += 1
    below = 0.0
    for slot, ties in enumerate(tally):
        tally[slot] = below + (ties + 1) / 2
        below += ties
    for k, rank in enumerate(ranks):
        ranks[k] = tally[int(2 * rank)]


@njit(cache=True, fastmath={"reassoc"})
def _pearson(a: np.ndarray, b: np.ndarray) -> float:
    """cov(a, b) / sqrt(var(a) var(b)). Values are measured from the first, so a constant has variance 0 exactly."""
    n = len(a)
    sum_a = sum_b = aa = bb = ab = 0.0
    for k in range(n):
        u, v = a[k] - a[0], b[k] - b[0]
        sum_a, sum_b, aa, bb, ab = sum_a + u, sum_b + v, aa + u * u, bb + v * v, ab + u * v
    spread = (n * aa - sum_a**2) * (n * bb - sum_b**2)
    return (n * ab - sum_a * sum_b) / np.sqrt(spread) if spread > 0 else np.nan
