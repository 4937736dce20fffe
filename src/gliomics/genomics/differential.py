"""Genes that differ between two classes, by the Wilcoxon rank-sum test."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.base import BaseEstimator

from gliomics.stats.fdr import benjamini_hochberg
from gliomics.stats.labels import two_classes
from gliomics.stats.ranks import average_ranks


def wilcoxon(expression: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """A row per gene: the positive class's Mann-Whitney `u`, its `auc` (above 0.5: higher there), `p` and `fdr`.

    p is two-sided, from the normal approximation with tie and continuity corrections, as R's `wilcox.test` with
    `exact = FALSE`. A missing value leaves that patient out of that gene's test. An untestable gene has p = 1.
    """
    positive = two_classes(labels, expression.index, fewest=0)
    values = expression.to_numpy(dtype=float).T
    known = np.isfinite(values)
    ranks = np.where(known, average_ranks(np.where(known, values, np.inf)), 0.0)
    n, n_positive = known.sum(axis=1), known[:, positive].sum(axis=1)
    pairs = n_positive * (n - n_positive)
    u = ranks @ positive - n_positive * (n_positive + 1) / 2
    # The variance of a sum of ranks drawn without replacement, which allows for ties.
    spread = np.einsum("ij,ij->i", ranks, ranks) - n * (n + 1) ** 2 / 4
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = pairs * spread / (n * (n - 1))
        z = np.maximum(np.abs(u - pairs / 2) - 0.5, 0) / np.sqrt(variance)
        p, auc = np.where(variance > 0, 2 * ndtr(-z), 1.0), u / pairs
    return pd.DataFrame({"u": u, "auc": auc, "p": p, "fdr": benjamini_hochberg(p)}, expression.columns.rename("gene"))


class WilcoxonScreen(BaseEstimator):
    """Keeps the genes with p below `alpha`, and at most `max_genes` of them, from the smallest p; ties go by name."""

    frozen: ClassVar[tuple[str, ...]] = ("selected_",)

    def __init__(self, alpha: float = 0.005, max_genes: int = 500) -> None:
        self.alpha = alpha
        self.max_genes = max_genes

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        table = wilcoxon(X, y)
        self.hits_ = table[table["p"] < self.alpha].sort_values(["p", "gene"])
        self.selected_ = self.hits_.index[: self.max_genes]
        self.expected_by_chance_ = self.alpha * len(table)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.selected_]
