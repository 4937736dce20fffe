"""Whether patients thin out between clusters. A skewed cloud splits stably too, but it has no such gap."""

import numpy as np

from gliomics.stats.ranks import average_ranks
from gliomics.survival.subtypes.linkage import cluster_subsamples, unit_profiles

FEWEST_IN_SUBTYPE = 5
CUTS = 4  # the clusters tried are those of the tree cut into 2, 3 and 4
ROUNDS = 5  # of moving each patient to the nearer mean, as one tree misplaces some
WINDOW = 1 / 6  # a Gaussian window's SD, as a share of the distance between the two means


def deepest_gap(values: np.ndarray) -> float:
    """The greatest `gap` between a cluster and the other patients. It uses ranks, so that outliers cannot make one."""
    ranks = average_ranks(values.T).T - (len(values) + 1) / 2
    labels = cluster_subsamples(unit_profiles(ranks), np.ones((1, len(ranks)), bool), min(CUTS, len(ranks)))[1:, 0]
    return max(gap(ranks, cut == cluster) for cut in labels for cluster in np.unique(cut))


def gap(values: np.ndarray, inside: np.ndarray) -> float:
    """(ends - middle) / sqrt(ends + middle), on the line from one side's mean to the other's.

    `middle` counts the patients near halfway, and `ends` those near the sparser mean. A density with one peak is never
    lower between two points than at both, so there this is at most 0, but for noise.
    """
    for _ in range(ROUNDS):
        if min(inside.sum(), (~inside).sum()) < FEWEST_IN_SUBTYPE:
            return -np.inf
        start = values[inside].mean(axis=0)
        line = values[~inside].mean(axis=0) - start
        position = (values - start) @ line / (line @ line or 1)
        inside = position < 0.5
    first, middle, last = np.exp(-0.5 * ((position[:, None] - [0, 0.5, 1]) / WINDOW) ** 2).sum(axis=0)
    ends = min(first, last)
    return float((ends - middle) / np.sqrt(ends + middle))
