"""Consensus clustering.

CPU seconds on one thread for 10,000 subsamples and k = 2 to 6 on simulated features, against the same work with SciPy's
linkage. `Subtypes.fit` also chooses k against 99 simulated cohorts.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from gliomics.survival.subtypes import Subtypes, consensus_clustering

RESAMPLES = 10_000


def features(patients: int, count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(3, count))[np.arange(patients) % 3] + rng.normal(0, 0.5, (patients, count)))


def with_scipy(X: pd.DataFrame, resamples: int) -> None:
    rng = np.random.default_rng(0)
    distances = squareform(pdist(X, "correlation"))
    together = np.zeros((6, len(X), len(X)), np.int16)
    for _ in range(resamples):
        drawn = np.sort(rng.choice(len(X), int(0.8 * len(X)), replace=False))
        tree = hierarchy.linkage(squareform(distances[drawn][:, drawn], checks=False), "average")
        for k in range(1, 7):
            labels = np.full(len(X), np.nan, np.float32)
            labels[drawn] = hierarchy.fcluster(tree, k, "maxclust") if k > 1 else 1
            together[k - 1] += labels[:, None] == labels


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    consensus_clustering(features(30, 5), resamples=10)  # compiles
    print("| patients x features | gliomics, s | SciPy, s (scaled from 200 resamples) | `Subtypes.fit`, s |")
    print("| --- | --- | --- | --- |")
    for patients, count in ((144, 7), (144, 40), (480, 20), (1000, 7), (1400, 40)):
        X = features(patients, count)
        ours = seconds(partial(consensus_clustering, X, resamples=RESAMPLES))
        peer = seconds(partial(with_scipy, X, 200)) * RESAMPLES / 200
        print(
            f"| {patients} x {count} | {ours:.2f} | {peer:.1f} | {seconds(partial(Subtypes().fit, X)):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
