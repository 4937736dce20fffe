"""How many clusters, if any. PAC falls with k and with correlation among features, so it is judged against a null."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from gliomics.core.errors import InputError
from gliomics.core.parallel import parallel_map
from gliomics.stats.ranks import average_ranks
from gliomics.survival.subtypes.consensus import checked_values, consensus_clustering, draw_subsamples, pac_by_k
from gliomics.survival.subtypes.gap import FEWEST_IN_SUBTYPE, deepest_gap

PAC_FLOOR = 0.02  # keeps a PAC of 0 finite on the log scale
SMALLEST_SHARE = 0.05


@dataclass(frozen=True)
class ClusterChoice:
    """`k` is 1 where the patients form no clusters. `p` tests that, and allows for trying every k.

    Clusters must be both stable (`p_stable`) and parted by a gap (`p_gap`), so `p` is the larger of the two.

    `table` has, by k: `pac`; the null's median and central 95% (`null_pac`, `null_low`, `null_high`); `stability`,
    the number of SDs by which log PAC lies below its mean; and `p_split`, the test of the cluster that this k
    divides (NaN where not needed). The cohort and the nulls get the same, few, resamples.
    """

    k: int
    p_stable: float
    p_gap: float
    table: pd.DataFrame

    @property
    def p(self) -> float:
        return max(self.p_stable, self.p_gap)


def choose_k(
    X: pd.DataFrame,
    max_k: int = 6,
    nulls: int = 99,
    resamples: int = 50,
    share: float = 0.8,
    alpha: float = 0.05,
    seed: int = 0,
    explain: bool = True,
) -> ClusterChoice:
    """Test the whole cohort for clusters, then raise k from 2 for as long as each further split is real.

    Once there are clusters, every k beats the cohort's null, so that null cannot say whether a further split is real.
    The cluster being split is therefore tested against its own, where stability or a gap will do: with few patients
    each test alone misses plain splits. A k that only sheds outliers is passed over.

    Without `explain`, a cohort that fails the quick gap test is spared the slow test of stability, which could not
    change k. Its `p_stable` is then 1, and its table empty.
    """
    values = checked_values(X, max_k, share)
    if (nulls + 1) * alpha < 1:
        raise InputError(f"With {nulls} null cohorts, p can never be as low as {alpha}. Raise nulls.")
    p_gap = _gap_test(values, nulls, seed)
    if p_gap > alpha and not explain:
        return ClusterChoice(1, 1.0, p_gap, pd.DataFrame())
    p_stable, table = _stability_test(values, max_k, nulls, resamples, share, seed)
    choice = ClusterChoice(1, p_stable, p_gap, table)
    if choice.p > alpha:
        return choice

    labels = consensus_clustering(X, max_k, 10 * resamples, share, seed).labels
    chosen = 2
    for k in table.index[1:]:
        overlaps = pd.crosstab(labels[k - 1], labels[k])
        split_off = overlaps.apply(lambda counts: counts.nlargest(2).min(), axis=1)
        if split_off.max() < smallest_subtype(len(X)):
            continue
        cluster = values[labels[k - 1] == split_off.idxmax()]
        level = max(alpha / (k - 1), 1 / (nulls + 1))  # the split is the best that k - 1 clusters offer
        p = _gap_test(cluster, nulls, seed)
        if p > level:
            p = min(p, _stability_test(cluster - cluster.mean(axis=0), 3, nulls, resamples, share, seed)[0])
        table.loc[k, "p_split"] = p
        if p > level:
            break
        chosen = k
    return replace(choice, k=int(chosen))


def smallest_subtype(patients: int) -> int:
    """A smaller cluster is a few outliers, and its centroid would give away those patients' values."""
    return max(FEWEST_IN_SUBTYPE, math.ceil(SMALLEST_SHARE * patients))


def _gap_test(values: np.ndarray, nulls: int, seed: int) -> float:
    """The share of cohorts, this one included, whose deepest gap reaches this one's."""
    cohorts = (values, *null_cohorts(values, nulls, np.random.default_rng([seed, 2])))
    gaps = np.array(parallel_map(deepest_gap, cohorts))
    return float(np.mean(gaps >= gaps[0]))


def _stability_test(
    values: np.ndarray, max_k: int, nulls: int, resamples: int, share: float, seed: int
) -> tuple[float, pd.DataFrame]:
    """The share of cohorts, this one included, whose greatest stability over k reaches this one's; and the table."""
    rng = np.random.default_rng([seed, 1])
    drawn = draw_subsamples(len(values), resamples, share, rng)
    cohorts = (values, *null_cohorts(values, nulls, rng))
    pacs = np.array(parallel_map(partial(pac_by_k, drawn, max_k), cohorts))
    # The cohort is standardised together with its nulls, which keeps them exchangeable.
    logs = np.log(pacs + PAC_FLOOR)
    stability = (logs.mean(axis=0) - logs) / np.maximum(logs.std(axis=0), 1e-6)
    low, median, high = np.quantile(pacs[1:], [0.025, 0.5, 0.975], axis=0)
    table = pd.DataFrame(
        {"pac": pacs[0], "null_pac": median, "null_low": low, "null_high": high, "stability": stability[0]},
        pd.RangeIndex(2, max_k + 1, name="k"),
    )
    return float(np.mean(stability.max(axis=1) >= stability[0].max())), table.assign(p_split=np.nan)


def null_cohorts(values: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Cohorts with each feature's own values, and the features' correlations, but no further structure.

    The features' normal scores are rotated at random among patients, which keeps their covariance exactly, and then
    mapped back by rank. A plain Gaussian null would take skewed features for clusters. The dependence between
    features is still Gaussian, so skew in a factor that many share passes for stable clusters: hence the gap test.
    """
    patients = len(values)
    scores = special.ndtri((average_ranks(values.T).T - 0.5) / patients)
    _, spread, directions = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
    root = (spread[:, None] * directions)[: patients - 1]
    ascending = np.sort(values, axis=0)
    for _ in range(count):
        noise = rng.standard_normal((patients, len(root)))
        rotated = np.linalg.qr(noise - noise.mean(axis=0)).Q @ root
        yield np.take_along_axis(ascending, rotated.argsort(axis=0).argsort(axis=0), axis=0)
