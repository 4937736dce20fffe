import json

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from gliomics.core.errors import InputError
from gliomics.survival.subtypes import consensus_clustering
from gliomics.survival.subtypes.linkage import cluster_subsamples, unit_profiles


def read(shared, name):
    return pd.read_csv(shared / "reference/subtypes" / name, index_col=0)


def r_pac(shared):
    return list(json.loads((shared / "reference/subtypes/expected.json").read_text())["pac"].values())


def test_stored_draws_give_the_results_of_consensusclusterplus(shared):
    result = consensus_clustering(read(shared, "train.csv"), resamples=read(shared, "subsamples.csv.gz").T.to_numpy())
    np.testing.assert_allclose(result.matrices[3], read(shared, "consensus_k3.csv.gz"), atol=1e-9, rtol=0)
    np.testing.assert_allclose(result.pac, r_pac(shared), atol=1e-9, rtol=0)
    np.testing.assert_array_equal(result.labels, read(shared, "classes.csv"))


def test_own_draws_agree_with_r_within_monte_carlo_error(shared):
    result = consensus_clustering(read(shared, "train.csv"))
    gap = np.abs(result.matrices[3].to_numpy() - read(shared, "consensus_k3.csv.gz").to_numpy())
    assert gap.mean() < 0.02
    assert gap.max() < 0.15
    np.testing.assert_allclose(result.pac, r_pac(shared), atol=0.03)
    assert adjusted_rand_score(result.labels[3], read(shared, "classes.csv")["k3"]) >= 0.9


@pytest.mark.parametrize("seed", range(20))
def test_every_cut_equals_scipys(seed):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=(rng.integers(8, 90), rng.integers(3, 30)))
    labels = cluster_subsamples(unit_profiles(values), np.ones((1, len(values)), bool), 8)
    tree = hierarchy.linkage(values, "average", "correlation")
    for k in range(1, 9):
        assert adjusted_rand_score(labels[k - 1, 0], hierarchy.fcluster(tree, k, "maxclust")) == 1


def test_correlations_closer_than_single_precision_still_give_scipys_tree():
    values = np.arange(5.0) + 1e-4 * np.random.default_rng(0).normal(size=(300, 5))
    labels = cluster_subsamples(unit_profiles(values), np.ones((1, 300), bool), 8)
    expected = hierarchy.fcluster(hierarchy.linkage(values, "average", "correlation"), 8, "maxclust")
    assert adjusted_rand_score(labels[7, 0], expected) == 1


def test_identical_and_flat_patients_are_clustered():
    X = pd.DataFrame(np.repeat([[1.0, 2, 4], [3, 1, 0], [0, 9, 0], [5, 5, 5]], [10, 10, 10, 1], axis=0))
    result = consensus_clustering(X, resamples=50)
    assert result.labels[4].tolist() == [1] * 10 + [2] * 10 + [3] * 10 + [4]
    assert result.matrices[3].iloc[:10, :10].min(axis=None) == 1


def test_the_heat_map_order_keeps_each_cluster_together():
    result = consensus_clustering(pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5))), resamples=100)
    assert (result.labels[4][result.ordered(4).index].diff().dropna() != 0).sum() == 3


def test_the_seed_fixes_the_result():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5)))
    first, again, other = (consensus_clustering(X, resamples=30, seed=seed).matrices[3] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        (np.eye(20)[:, :2], {}, "at least 3 features"),
        (np.eye(5), {}, "cannot form 6 clusters"),
        (np.full((20, 3), np.nan), {}, "have gaps"),
        (np.eye(20), {"max_k": 1}, "max_k must be"),
        (np.eye(20), {"resamples": 0}, "at least 2 resamples"),
        (np.eye(20), {"resamples": np.ones((5, 19), bool)}, "must have 20 columns"),
    ],
)
def test_bad_input_is_named(values, settings, message):
    with pytest.raises(InputError, match=message):
        consensus_clustering(pd.DataFrame(values), **settings)
