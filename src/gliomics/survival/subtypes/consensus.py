"""Consensus clustering: how often two patients fall in one cluster when the cohort is subsampled.

After "Consensus clustering: a resampling-based method for class discovery and visualization of gene expression
microarray data". Distance is 1 - Pearson's r between patients, and linkage is average.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gliomics.core.errors import InputError
from gliomics.core.parallel import parallel_map
from gliomics.survival.subtypes.linkage import cluster_subsamples, unit_profiles
from gliomics.survival.subtypes.pairs import pair_consensus

FEWEST_FEATURES = 3  # with two, every correlation between patients is 1 or -1
LARGEST_K = 20
AMBIGUOUS = (0.1, 0.9)
DRAWS_IN_JOB = 250


@dataclass(frozen=True)
class Consensus:
    """By number of clusters k: the consensus matrix, each patient's cluster (from 1) and PAC.

    Consensus is the share of the subsamples holding both patients that put them together. PAC, the proportion of
    ambiguous clustering, is the share of pairs with a consensus strictly between 0.1 and 0.9: lower is more stable.
    """

    matrices: dict[int, pd.DataFrame]
    labels: pd.DataFrame
    pac: pd.Series

    def ordered(self, k: int) -> pd.DataFrame:
        """The matrix in the order of its own tree, as a heat map shows it."""
        order = hierarchy.leaves_list(_final_tree(squareform(self.matrices[k].to_numpy(), checks=False)))
        return self.matrices[k].iloc[order, order]


def consensus_clustering(
    X: pd.DataFrame, max_k: int = 6, resamples: int | np.ndarray = 10_000, share: float = 0.8, seed: int = 0
) -> Consensus:
    """Cluster patients, for k = 2 to `max_k`, on features that are on one scale.

    Each of `resamples` draws holds `share` of the patients, without replacement. A boolean array, draw by patient,
    gives the draws themselves. The final clusters come from average linkage on 1 - consensus.
    """
    values = checked_values(X, max_k, share)
    if not isinstance(resamples, np.ndarray):
        resamples = draw_subsamples(len(X), resamples, share, np.random.default_rng(seed))
    elif resamples.shape[1:] != (len(X),) or resamples.sum(axis=1).min() < max_k:
        raise InputError(f"resamples must have {len(X)} columns, and at least {max_k} patients in each row.")
    batches = np.array_split(resamples.astype(bool), math.ceil(len(resamples) / DRAWS_IN_JOB))
    clusters = parallel_map(partial(cluster_subsamples, unit_profiles(values), max_k=max_k), batches)
    pairs = pair_consensus(np.concatenate(clusters, axis=1))
    labels = {k: hierarchy.cut_tree(_final_tree(own), k)[:, 0] + 1 for k, own in pairs.items()}
    return Consensus(
        {k: pd.DataFrame(squareform(own) + np.eye(len(X)), X.index, X.index) for k, own in pairs.items()},
        pd.DataFrame(labels, X.index).rename_axis(columns="k"),
        pd.Series({k: pac(own) for k, own in pairs.items()}, name="pac").rename_axis("k"),
    )


def checked_values(X: pd.DataFrame, max_k: int, share: float) -> np.ndarray:
    values = X.to_numpy(dtype=float)
    if not (2 <= max_k <= LARGEST_K and 0 < share < 1):
        raise InputError(f"max_k must be 2 to {LARGEST_K} and share between 0 and 1; got {max_k} and {share}.")
    if X.shape[1] < FEWEST_FEATURES:
        raise InputError(f"Correlation between patients needs at least {FEWEST_FEATURES} features; got {X.shape[1]}.")
    if int(share * len(X)) < max_k:
        raise InputError(f"A subsample of {int(share * len(X))} patients cannot form {max_k} clusters. Lower max_k.")
    if len(gaps := X.columns[~np.isfinite(values).all(axis=0)]):
        raise InputError(f"Clustering needs complete features, but {list(gaps[:5])} have gaps. Impute them first.")
    return values


def draw_subsamples(patients: int, resamples: int, share: float, rng: np.random.Generator) -> np.ndarray:
    if resamples < 2:
        raise InputError(f"A consensus needs at least 2 resamples; got {resamples}.")
    return rng.permuted(np.tile(np.arange(patients) < int(share * patients), (resamples, 1)), axis=1)


def pac_by_k(drawn: np.ndarray, max_k: int, values: np.ndarray) -> list[float]:
    """From k = 2."""
    return [pac(own) for own in pair_consensus(cluster_subsamples(unit_profiles(values), drawn, max_k)).values()]


def pac(pairs: np.ndarray) -> float:
    low, high = AMBIGUOUS
    return np.count_nonzero((pairs > low) & (pairs < high)) / len(pairs)


def _final_tree(pairs: np.ndarray) -> np.ndarray:
    return hierarchy.linkage(1 - pairs, "average")
