"""Subtypes from start to end, as one estimator that validation can refit in each fold."""

from typing import ClassVar, Self

import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator

from gliomics.survival.preprocessing import Standardiser
from gliomics.survival.subtypes.centroids import ShrunkenCentroids
from gliomics.survival.subtypes.choice import ClusterChoice, choose_k, smallest_subtype
from gliomics.survival.subtypes.consensus import FEWEST_FEATURES, Consensus, consensus_clustering
from gliomics.survival.subtypes.gap import FEWEST_IN_SUBTYPE


class Subtypes(BaseEstimator):
    """Z-scores the features, chooses k, clusters by consensus and learns centroids that assign new patients.

    A cluster of fewer than 5 patients, or 5% of them, is no subtype: its patients go to the nearest centroid.
    Subtypes are numbered from 1: by falling events per unit of follow-up if `fit` gets an outcome, else by falling
    size. The outcome plays no other part. Where there are none, `k_` is 1, `reason_` says why, and every prediction
    is missing. `labels_`, `choice_` and `consensus_` describe the training patients, and are not frozen.
    Without `explain` the predictions are the same, and come sooner, but there is no consensus, and only a bare reason.
    """

    frozen: ClassVar[tuple[str, ...]] = ("k_", "reason_", "scaler_", "classifier_")

    def __init__(
        self,
        max_k: int = 6,
        resamples: int = 10_000,
        nulls: int = 99,
        alpha: float = 0.05,
        random_state: int = 0,
        explain: bool = True,
    ) -> None:
        self.max_k = max_k
        self.resamples = resamples
        self.nulls = nulls
        self.alpha = alpha
        self.random_state = random_state
        self.explain = explain

    def fit(self, X: pd.DataFrame, y: pd.DataFrame | None = None) -> Self:
        self.k_, self.reason_, self.labels_ = 1, "", _unassigned(X)
        self.choice_: ClusterChoice | None = None
        self.consensus_: Consensus | None = None
        self.classifier_: ShrunkenCentroids | None = None
        self.scaler_ = Standardiser().fit(X)
        scores = self.scaler_.transform(X)
        if scores.shape[1] < FEWEST_FEATURES:
            return self._none(f"Clustering needs at least {FEWEST_FEATURES} features, and got {scores.shape[1]}.")
        max_k = min(self.max_k, len(X) // FEWEST_IN_SUBTYPE)
        if len(X) < 2 * FEWEST_IN_SUBTYPE:
            return self._none(f"Two subtypes need at least {2 * FEWEST_IN_SUBTYPE} patients, and there are {len(X)}.")

        self.choice_ = choose_k(
            scores, max_k, self.nulls, alpha=self.alpha, seed=self.random_state, explain=self.explain
        )
        if self.choice_.k == 1 and not self.explain:
            return self._none("The patients form no clusters.")
        if self.choice_.p_stable > self.alpha:
            return self._none(
                f"No split into 2 to {max_k} clusters is more stable than in simulated cohorts without subtypes "
                f"(p = {self.choice_.p_stable:.2f})."
            )
        if self.choice_.k == 1:
            return self._none(
                f"The patients split stably, but with no clear gap between the parts (p = {self.choice_.p_gap:.2f}), "
                "as one skewed group would."
            )
        consensus = consensus_clustering(scores, self.choice_.k, self.resamples, seed=self.random_state)
        self.consensus_ = consensus if self.explain else None
        clusters = consensus.labels[self.choice_.k]
        smallest = smallest_subtype(len(X))
        clusters = clusters[clusters.map(clusters.value_counts()) >= smallest]
        if clusters.nunique() < 2:
            return self._none(f"The stable split only sets apart clusters of fewer than {smallest} patients.")

        labels = _numbered(clusters, y)
        self.k_ = labels.nunique()
        self.classifier_ = ShrunkenCentroids(random_state=self.random_state).fit(scores.loc[labels.index], labels)
        self.labels_ = self.predict(X)  # which is what the outliers keep
        self.labels_.loc[labels.index] = labels
        return self

    def predict(self, X: pd.DataFrame) -> pd.Series:
        """Each patient's subtype, as a nullable integer."""
        if self.classifier_ is None:
            return _unassigned(X)
        return self.classifier_.predict(self.scaler_.transform(X)).astype("Int64").rename("subtype")

    def _none(self, reason: str) -> Self:
        self.reason_ = reason
        return self


def _unassigned(X: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.NA, X.index, "Int64", "subtype")


def _numbered(clusters: pd.Series, outcome: pd.DataFrame | None) -> pd.Series:
    if outcome is None:
        key = clusters.value_counts()
    else:
        totals = outcome.loc[clusters.index, ["event", "time"]].groupby(clusters).sum()
        key = totals["event"] / totals["time"]
    return clusters.map(key.rank(ascending=False, method="first").astype(int))


def match_labels(labels: pd.Series, reference: pd.Series) -> dict[int, int]:
    """The one-to-one renaming of `labels` that agrees with `reference` in most of the patients that both cover.

    A label with no counterpart is left out, so `predicted.map(matching)` makes it missing.
    """
    both = pd.concat([labels, reference], axis=1, keys=["own", "reference"]).dropna()
    counts = pd.crosstab(both["own"], both["reference"])
    pairs = zip(*linear_sum_assignment(counts.to_numpy(dtype=float), maximize=True), strict=True)
    return {int(counts.index[own]): int(counts.columns[other]) for own, other in pairs if counts.iat[own, other]}
